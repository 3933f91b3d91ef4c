find_package(GTest REQUIRED)
include(GoogleTest)

# Tests spend their time in the libraries, and compile three times faster unoptimised.
add_compile_options(-O0)

file(CONFIGURE OUTPUT test_headers.cpp CONTENT "")
add_library(test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/test_headers.cpp)
target_link_libraries(test_headers PRIVATE GTest::gmock fmt::fmt)
target_precompile_headers(test_headers PRIVATE ${assay_common_headers} <gmock/gmock.h>)

# One test program for each folder, which mirrors the layer that it tests.
function(assay_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_include_directories(${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${folder}_tests PRIVATE ASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                             ASSAY_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  target_precompile_headers(${folder}_tests REUSE_FROM test_headers)
  assay_warnings(${folder}_tests)
  assay_unity(${folder}_tests)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST)
endfunction()

foreach(environment pytorch jax-mlx triton onnxruntime)
  add_test(NAME Python.${environment} COMMAND ${PROJECT_SOURCE_DIR}/scripts/test-python ${environment})
  # The cost starts them first, since they take longest.
  set_tests_properties(Python.${environment} PROPERTIES SKIP_RETURN_CODE 77 COST 300
                       ENVIRONMENT ASSAY=$<TARGET_FILE:assay>)
endforeach()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file ${folders})
  cmake_path(GET file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

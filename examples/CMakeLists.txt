foreach(example line_fit two_layer)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE assay::engine)
  assay_warnings(${example})
endforeach()

if(ASSAY_TESTS)
  find_package(GTest REQUIRED)
  add_executable(own_tests own_tests/own_test.cpp)
  target_link_libraries(own_tests PRIVATE assay::engine assay::laws GTest::gtest_main)
  target_compile_options(own_tests PRIVATE -O0)
  assay_warnings(own_tests)
  add_test(NAME Example.OwnTests COMMAND own_tests)
  add_test(NAME Example.LineFit COMMAND line_fit ${CMAKE_CURRENT_BINARY_DIR}/line_fit.npz)
  set_tests_properties(Example.LineFit PROPERTIES
                       PASS_REGULAR_EXPRESSION "slope +Tensor Double ..  3.0000.*-1.0000")
  add_test(NAME Example.TwoLayer COMMAND two_layer)
  set_tests_properties(Example.TwoLayer PROPERTIES
                       PASS_REGULAR_EXPRESSION "step   0  loss 0.[1-9].*step 600  loss 0.00")
endif()

# The starters need nothing of assay's but their own headers.
function(assay_starter_example name source language)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/starters/${language})
  target_link_libraries(${name} PRIVATE dlpack::dlpack m)
  assay_warnings(${name})
endfunction()

assay_starter_example(kernels-c backends/kernels.c c)
assay_starter_example(kernels-cpp backends/kernels.cpp cpp)
assay_starter_example(swish gradcheck/swish.cpp cpp)
assay_starter_example(row-sum kernels/row_sum.c c)

find_program(RUSTC rustc)
function(assay_rust_example name source)
  file(GLOB starter ${PROJECT_SOURCE_DIR}/starters/rust/*.rs)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name})
  add_custom_command(OUTPUT ${program} DEPENDS ${source} ${starter}
                     COMMAND ${RUSTC} --edition 2021 -O $<$<BOOL:${ASSAY_WERROR}>:-Dwarnings>
                             -o ${program} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
                     COMMAND_EXPAND_LISTS)
  add_custom_target(${name}-example ALL DEPENDS ${program})
endfunction()

if(RUSTC)
  assay_rust_example(kernels-rust backends/kernels.rs)
  assay_rust_example(gate gradcheck/gate.rs)
endif()

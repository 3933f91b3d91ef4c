find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(assay ${sources})
assay_headers(assay cli PRIVATE)
assay_warnings(assay)
target_link_libraries(assay PRIVATE assay::reports CLI11::CLI11)
target_compile_definitions(assay PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to optimise and runs once, so it stays in one file that is not optimised.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
if(ASSAY_LIBTORCH)
  add_dependencies(assay assay-torch assay-torch-1.13)
endif()

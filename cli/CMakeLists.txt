file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
add_executable(assay ${sources})
assay_headers(assay cli PRIVATE)
assay_warnings(assay)
assay_unity(assay)
assay_cold(assay)
target_link_libraries(assay PRIVATE assay::reports assay::mutants nlohmann_json::nlohmann_json CLI11::CLI11 tomlplusplus::tomlplusplus)
# It takes the place of malloc, as the sanitizers' own allocator does.
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  target_link_libraries(assay PRIVATE mimalloc)
endif()
# Of the copies of an inline function the linker keeps the first, which must be an optimised one.
target_link_options(assay PRIVATE
                    "LINKER:--whole-archive" "$<TARGET_FILE:assay_reference>" "$<TARGET_FILE:assay_judging>"
                    "$<TARGET_FILE:assay_core>" "$<TARGET_FILE:assay_engine>" "$<TARGET_FILE:assay_wire>"
                    "$<TARGET_FILE:assay_generator>" "$<TARGET_FILE:assay_oracles>" "$<TARGET_FILE:assay_fuzz>"
                    "$<TARGET_FILE:assay_samples>" "$<TARGET_FILE:assay_checking>"
                    "LINKER:--no-whole-archive")
target_compile_definitions(assay PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
if(ASSAY_LIBTORCH)
  add_dependencies(assay assay-torch)
endif()

find_package(nlohmann_json REQUIRED)

assay_layer(reports)
target_link_libraries(assay_reports PUBLIC assay::fuzz assay::gradcheck
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_options(assay_reports PRIVATE ${ASSAY_LIGHT_OPTIMISATION})

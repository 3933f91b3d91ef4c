find_package(nlohmann_json REQUIRED)

assay_layer(mutants)
target_link_libraries(assay_mutants PUBLIC assay::reports PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(assay_mutants PRIVATE ${ASSAY_LIGHT_OPTIMISATION})

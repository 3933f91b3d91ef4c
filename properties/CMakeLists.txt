find_package(rapidcheck REQUIRED)

assay_layer(properties)
target_link_libraries(assay_properties PUBLIC assay::oracles rapidcheck)
target_compile_options(assay_properties PRIVATE ${ASSAY_LIGHT_OPTIMISATION})

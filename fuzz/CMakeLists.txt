assay_layer(fuzz)
target_link_libraries(assay_fuzz PUBLIC assay::properties Threads::Threads)
target_compile_options(assay_fuzz PRIVATE ${ASSAY_LIGHT_OPTIMISATION})

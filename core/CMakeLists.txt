assay_layer(core)
target_link_libraries(assay_core PUBLIC fmt::fmt)

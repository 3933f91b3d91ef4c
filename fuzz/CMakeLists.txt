assay_layer(fuzz)
target_link_libraries(assay_fuzz PUBLIC assay::properties Threads::Threads)

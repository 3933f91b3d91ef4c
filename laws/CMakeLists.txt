assay_layer(laws)
target_link_libraries(assay_laws PUBLIC assay::oracles PRIVATE assay::reports)

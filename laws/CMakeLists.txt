assay_library(laws OPTIMISE never)
target_link_libraries(assay_laws PUBLIC assay::oracles PRIVATE assay::reports)

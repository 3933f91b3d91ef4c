# It does not link the engine, so it cannot include it.
assay_library(generator FOLDERS generate shrink OPTIMISE lightly)
target_link_libraries(assay_generator PUBLIC assay::judging rapidcheck)

assay_library(properties FOLDERS laws OPTIMISE never)
target_link_libraries(assay_properties PUBLIC assay::generator assay::oracles)

assay_library(checking OPTIMISE lightly)
target_link_libraries(assay_checking PUBLIC assay::fuzz assay::samples
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

assay_library(gradcheck OPTIMISE lightly)
target_link_libraries(assay_gradcheck PUBLIC assay::checking
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

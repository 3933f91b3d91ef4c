assay_library(gradcheck OPTIMISE lightly)
target_link_libraries(assay_gradcheck PUBLIC assay::generator assay::oracles
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

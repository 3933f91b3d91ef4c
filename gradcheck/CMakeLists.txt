find_package(nlohmann_json REQUIRED)

assay_layer(gradcheck)
target_link_libraries(assay_gradcheck PUBLIC assay::properties
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

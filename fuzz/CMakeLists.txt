assay_library(fuzz OPTIMISE lightly)
target_link_libraries(assay_fuzz PUBLIC assay::properties
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> SQLite::SQLite3
                      tomlplusplus::tomlplusplus)

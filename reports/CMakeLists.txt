assay_library(reports OPTIMISE never)
target_link_libraries(assay_reports PUBLIC assay::fuzz assay::gradcheck
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

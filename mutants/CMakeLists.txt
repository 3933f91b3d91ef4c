assay_library(mutants OPTIMISE never)
target_link_libraries(assay_mutants PUBLIC assay::reports PRIVATE nlohmann_json::nlohmann_json)

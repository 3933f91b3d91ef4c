find_package(nlohmann_json REQUIRED)

assay_tests(engine assay::engine nlohmann_json::nlohmann_json)

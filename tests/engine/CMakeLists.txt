assay_tests(engine assay::engine nlohmann_json::nlohmann_json)

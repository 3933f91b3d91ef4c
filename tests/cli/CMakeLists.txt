assay_tests(cli assay::reports nlohmann_json::nlohmann_json)
add_dependencies(cli_tests assay kernels-c kernels-cpp swish)

assay_tests(core assay::core)

assay_tests(fuzz assay::fuzz)

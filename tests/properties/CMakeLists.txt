assay_tests(properties assay::properties)

assay_tests(mutants assay::mutants)

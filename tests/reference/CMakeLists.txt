assay_tests(reference assay::reference)

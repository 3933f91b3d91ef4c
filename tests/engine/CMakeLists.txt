assay_tests(engine assay::engine)

assay_tests(fuzz assay::mutants)
add_dependencies(fuzz_tests assay-torch)

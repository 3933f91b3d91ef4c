assay_tests(fuzz assay::fuzz)
add_dependencies(fuzz_tests assay-torch)

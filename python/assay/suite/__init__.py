"""`pytest --assay`: judges the comparisons that a suite of tests already makes."""

assay_library(reference)
target_link_libraries(assay_reference PUBLIC assay::core ${MPFR_LIBRARY})

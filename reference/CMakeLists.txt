find_library(MPFR_LIBRARY mpfr REQUIRED)
find_library(MPC_LIBRARY mpc REQUIRED)

assay_layer(reference)
target_link_libraries(assay_reference PUBLIC assay::core ${MPC_LIBRARY} ${MPFR_LIBRARY})

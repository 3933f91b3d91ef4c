find_library(MPC_LIBRARY mpc REQUIRED)

assay_tests(reference assay::reference ${MPC_LIBRARY})

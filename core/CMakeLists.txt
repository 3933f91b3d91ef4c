assay_library(core)
target_link_libraries(assay_core PUBLIC fmt::fmt)
target_compile_features(assay_core PUBLIC cxx_std_20)

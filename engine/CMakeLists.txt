find_package(Eigen3 3.4 REQUIRED NO_MODULE)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)

assay_layer(engine)
# The headers of imported targets count as system headers.
target_link_libraries(assay_engine PUBLIC assay::core PRIVATE Eigen3::Eigen PkgConfig::SLEEF)
set_source_files_properties(program/run.cpp PROPERTIES
                            COMPILE_DEFINITIONS ASSAY_VERSION="${PROJECT_VERSION}")

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
find_package(dlpack REQUIRED)

assay_layer(engine)
# The headers of imported targets count as system headers.
target_link_libraries(assay_engine PUBLIC assay::core dlpack::dlpack
                      PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> PkgConfig::SLEEF PkgConfig::LIBZIP)
set_source_files_properties(program/run.cpp PROPERTIES
                            COMPILE_DEFINITIONS ASSAY_VERSION="${PROJECT_VERSION}")

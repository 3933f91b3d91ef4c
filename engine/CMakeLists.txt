assay_library(engine)
# The headers of imported targets count as system headers.
target_link_libraries(assay_engine PUBLIC assay::core dlpack::dlpack
                      PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> Threads::Threads PkgConfig::LIBZIP)
set_source_files_properties(program/run.cpp PROPERTIES
                            COMPILE_DEFINITIONS ASSAY_VERSION="${PROJECT_VERSION}")

# Eigen's factorisations are slow to optimise, and the matrices here are small.
set_property(SOURCE kernels/factorisations.cpp APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

# GCC vectorises loops of unknown length only at -O3, which a precompiled header would override.
file(GLOB_RECURSE loops CONFIGURE_DEPENDS kernels/*.cpp tensor/conversion.cpp ops/indexing/places.cpp)
list(FILTER loops EXCLUDE REGEX "factorisations|matrix_product")
set_property(SOURCE ${loops} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
set_property(SOURCE ${loops} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
set_property(SOURCE kernels/panels.cpp APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)

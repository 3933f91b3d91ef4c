# Gives assay::engine, the tensor library, and assay::laws, the checks for a test suite.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(dlpack)
find_dependency(rapidcheck)
find_dependency(SQLite3)
find_dependency(Threads)
find_dependency(tomlplusplus)
find_dependency(PkgConfig)
pkg_check_modules(LIBZIP REQUIRED QUIET IMPORTED_TARGET libzip)

include(${CMAKE_CURRENT_LIST_DIR}/assay-targets.cmake)

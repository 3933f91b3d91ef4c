cmake_minimum_required(VERSION 3.25)
file(STRINGS python/assay/version.py assay_version REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" assay_version "${assay_version}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS python/assay/version.py)
project(assay VERSION ${assay_version} LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(ASSAY_TESTS "Build the tests" ON)
option(ASSAY_BENCHMARKS "Build the benchmarks" ${ASSAY_TESTS})
option(ASSAY_LIBTORCH "Build the libtorch back ends, which the tests need" ON)
option(ASSAY_SYSTEM_LIBTORCH "Build the back end 'torch' on the system's libtorch, as a .deb needs" OFF)
option(ASSAY_WERROR "Treat compiler warnings as errors" OFF)

# Without optimisation fmt turns on -Og for its own code, and GCC then leaves __OPTIMIZE__ defined,
# which breaks the intrinsics that Eigen includes.
set(assay_no_fmt_pragma "-DFMT_GCC_PRAGMA(x)=")
add_compile_options("$<$<NOT:$<CONFIG:Release>>:${assay_no_fmt_pragma}>")

# None of these changes a value: nothing reads errno after a function or traps on a float, which
# lets loops run in vectors, and no product is fused with a sum unasked.
add_compile_options(-fno-math-errno -fno-trapping-math -ffp-contract=off)

# GCC spends a tenth of its time collecting garbage, unless it may first grow to 800 MB.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=800000>)

# Where ./dev keeps what it installs from conda-forge.
set(assay_environments "$ENV{XDG_CACHE_HOME}/assay")
if(NOT IS_ABSOLUTE "$ENV{XDG_CACHE_HOME}")
  set(assay_environments "$ENV{HOME}/.cache/assay")
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Dependencies)
include(Layers)

foreach(layer core reference engine oracles properties fuzz checking gradcheck reports mutants laws cli)
  add_subdirectory(${layer})
endforeach()

# The program finds the Python package beside its own folder.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/assay)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python ${PROJECT_BINARY_DIR}/share/assay/python SYMBOLIC)

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/corpus/found ${PROJECT_BINARY_DIR}/share/assay/found SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/mutants/kernels ${PROJECT_BINARY_DIR}/share/assay/mutants SYMBOLIC)

include(Install)

if(ASSAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
add_subdirectory(examples)
if(ASSAY_BENCHMARKS)
  add_subdirectory(bench)
endif()

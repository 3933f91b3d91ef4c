# Warnings for the project's own code.
function(assay_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         # GCC 12 reports these inside std::variant and std::string, and the last
                         # in sources that are compiled together.
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-restrict -Wno-subobject-linkage>
                         $<$<BOOL:${ASSAY_WERROR}>:-Werror>)
endfunction()

# Makes the current folder's headers visible as "assay/<layer>/...", and only to what links the
# target. So an include against the layering does not compile.
function(assay_headers target layer scope)
  set(root ${PROJECT_BINARY_DIR}/include/${layer})
  file(MAKE_DIRECTORY ${root}/assay)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${layer} ${root}/assay/${layer} SYMBOLIC)
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${root}>)
endfunction()

# Most of a file's compile time is the standard library's headers, so they are compiled once.
set(assay_common_headers <algorithm> <array> <chrono> <cmath> <complex> <filesystem> <functional>
    <map> <memory> <numeric> <optional> <set> <span> <string> <unordered_map> <variant> <vector>
    <fmt/format.h> <fmt/ranges.h>)

# Cold code is not optimised, which needs a precompiled header of its own.
file(CONFIGURE OUTPUT cold_headers.cpp CONTENT "")
add_library(assay_cold_headers OBJECT ${PROJECT_BINARY_DIR}/cold_headers.cpp)
target_link_libraries(assay_cold_headers PRIVATE fmt::fmt)
target_compile_options(assay_cold_headers PRIVATE -O0 ${assay_no_fmt_pragma})
target_precompile_headers(assay_cold_headers PRIVATE ${assay_common_headers})

function(assay_precompiled target)
  if(target STREQUAL assay_core)
    target_precompile_headers(${target} PRIVATE ${assay_common_headers})
  else()
    target_precompile_headers(${target} REUSE_FROM assay_core)
  endif()
endfunction()

function(assay_cold target)
  target_compile_options(${target} PRIVATE -O0 ${assay_no_fmt_pragma})
  target_precompile_headers(${target} REUSE_FROM assay_cold_headers)
endfunction()

# The sources of a folder are compiled together, so that each template is instantiated once.
# Names in their unnamed namespaces must therefore differ.
function(assay_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in/${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Defines assay::<name> from the sources under FOLDERS, or else under the current folder.
# OPTIMISE is `fully` (the default), `lightly` for code whose time is spent in the reference and
# the engine, or `never`.
function(assay_library name)
  cmake_parse_arguments(ARG "" "OPTIMISE" "FOLDERS" ${ARGN})
  set(patterns *.cpp)
  if(ARG_FOLDERS)
    list(TRANSFORM ARG_FOLDERS APPEND /*.cpp OUTPUT_VARIABLE patterns)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  add_library(assay_${name} STATIC ${sources})
  add_library(assay::${name} ALIAS assay_${name})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME layer)
  assay_headers(assay_${name} ${layer} PUBLIC)
  assay_warnings(assay_${name})
  assay_unity(assay_${name})
  if(ARG_OPTIMISE STREQUAL never)
    assay_cold(assay_${name})
  else()
    assay_precompiled(assay_${name})
  endif()
  if(ARG_OPTIMISE STREQUAL lightly)
    target_compile_options(assay_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
endfunction()

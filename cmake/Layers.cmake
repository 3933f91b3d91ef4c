# Warnings for the project's own code.
function(assay_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         # GCC 12 reports these inside std::variant and std::string.
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-restrict>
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
    <fmt/format.h>)

function(assay_precompiled target)
  if(target STREQUAL assay_core)
    target_precompile_headers(${target} PRIVATE ${assay_common_headers})
  else()
    target_precompile_headers(${target} REUSE_FROM assay_core)
  endif()
endfunction()

# Defines assay::<layer> from every source file under the current folder but those in EXCEPT.
function(assay_layer layer)
  cmake_parse_arguments(ARG "" "EXCEPT" "" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(ARG_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "^${ARG_EXCEPT}/")
  endif()
  add_library(assay_${layer} STATIC ${sources})
  add_library(assay::${layer} ALIAS assay_${layer})
  assay_headers(assay_${layer} ${layer} PUBLIC)
  assay_warnings(assay_${layer})
  assay_precompiled(assay_${layer})
endfunction()

# libtorch's own CMake package defines global targets, so it cannot serve two versions in one
# build. The adapter needs only the headers and two libraries.

set(Torch_DIR "$ENV{Torch_DIR}" CACHE PATH "The folder with TorchConfig.cmake of a libtorch to test")

# Defines `target`. The other arguments tell find_path and find_library where to look.
function(assay_import_libtorch target)
  find_path(headers ATen/ATen.h ${ARGN} PATH_SUFFIXES include NO_CACHE REQUIRED)
  find_library(kernels torch_cpu ${ARGN} PATH_SUFFIXES lib NO_CACHE REQUIRED)
  find_library(c10 c10 ${ARGN} PATH_SUFFIXES lib NO_CACHE REQUIRED)
  cmake_path(GET kernels PARENT_PATH libraries)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE ${headers})
  target_link_libraries(${target} INTERFACE ${kernels} ${c10})
  # conda-forge's libtorch needs the newer libstdc++ that lies beside it.
  target_link_directories(${target} INTERFACE ${libraries})
endfunction()

# Sets `result` to where the libtorch of the back end `torch` lies: around the user's Torch_DIR,
# else in the prefix that ./dev creates, else nowhere.
function(assay_choose_libtorch result)
  if(Torch_DIR)
    # It is PREFIX/share/cmake/Torch, or on Debian PREFIX/lib/ARCH/cmake/Torch.
    set(${result} ${Torch_DIR}/../../.. ${Torch_DIR}/../.. ${Torch_DIR}/../../../.. PARENT_SCOPE)
    return()
  endif()
  set(conda "${assay_environments}/libtorch-2.14.1")
  file(GLOB installed CONFIGURE_DEPENDS "${conda}/conda-meta/libtorch-*.json")
  set(${result} "" PARENT_SCOPE)
  if(installed)
    set(${result} "${conda}" PARENT_SCOPE)
  endif()
endfunction()

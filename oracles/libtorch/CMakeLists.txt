include(Libtorch)

add_library(assay_fork_server STATIC fork_server.cpp)
target_link_libraries(assay_fork_server PUBLIC assay::wire)
assay_warnings(assay_fork_server)

# Builds the adapter for one back end. `remark` follows libtorch's version in its declaration.
function(assay_torch_adapter backend libtorch remark)
  set(target assay-${backend})
  add_executable(${target} backend.cpp main.cpp memory.cpp operators.cpp overloads.cpp
                 subscripts.cpp tensors.cpp)
  target_link_libraries(${target} PRIVATE assay_fork_server ${libtorch})
  target_compile_definitions(${target} PRIVATE ASSAY_BACKEND_NAME="${backend}"
                             ASSAY_BACKEND_REMARK="${remark}")
  # The time goes into libtorch's kernels, and its headers are slow to compile.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  target_compile_options(${target} PRIVATE -O1)
  assay_warnings(${target})
  # GCC 12 reports this inside libtorch's reference counts.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
endfunction()

assay_choose_libtorch(prefix)

# Debian's libtorch brings OpenCV with it, so it may be missing where there is another.
file(GLOB system_libtorch CONFIGURE_DEPENDS /usr/include/ATen/ATen.h)
if(system_libtorch OR ASSAY_SYSTEM_LIBTORCH OR NOT prefix)
  assay_import_libtorch(libtorch::system)
  assay_torch_adapter(torch-1.13 libtorch::system "")
endif()

if(ASSAY_SYSTEM_LIBTORCH)
  assay_torch_adapter(torch libtorch::system " (Debian's)")
elseif(prefix)
  assay_import_libtorch(libtorch::chosen HINTS ${prefix} NO_DEFAULT_PATH)
  assay_torch_adapter(torch libtorch::chosen "")
else()
  message(NOTICE "There is no libtorch from conda-forge and no Torch_DIR, so the back end "
                 "'torch' uses the system's libtorch, as 'torch-1.13' does.")
  assay_torch_adapter(torch libtorch::system " (Debian's, for want of a newer libtorch)")
endif()

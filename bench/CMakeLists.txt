find_package(benchmark REQUIRED)

function(assay_benchmark name library)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${library} benchmark::benchmark_main)
  assay_warnings(${name})
endfunction()

foreach(name engine_bench tape_bench types_bench)
  assay_benchmark(${name} assay::engine)
  assay_precompiled(${name})
endforeach()

# Only bench/run needs it, and libtorch's headers are slow to compile.
if(ASSAY_LIBTORCH)
  assay_benchmark(libtorch_bench $<IF:$<TARGET_EXISTS:libtorch::chosen>,libtorch::chosen,libtorch::system>)
  set_target_properties(libtorch_bench PROPERTIES EXCLUDE_FROM_ALL ON)
  # GCC 12 reports this inside libtorch's reference counts.
  target_compile_options(libtorch_bench PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
endif()

assay_benchmark(causes_bench assay::fuzz)
set_target_properties(causes_bench PROPERTIES EXCLUDE_FROM_ALL ON)

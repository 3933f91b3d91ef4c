find_package(benchmark REQUIRED)

foreach(bench tape_bench types_bench)
  add_executable(${bench} ${bench}.cpp)
  target_link_libraries(${bench} PRIVATE assay::engine benchmark::benchmark_main)
  assay_warnings(${bench})
endforeach()

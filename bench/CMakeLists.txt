find_package(benchmark REQUIRED)

add_executable(tape_bench tape_bench.cpp)
target_link_libraries(tape_bench PRIVATE assay::engine benchmark::benchmark_main)
assay_warnings(tape_bench)

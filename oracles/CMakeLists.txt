# The protocol is a library of its own, so that a back end can link it without the judge.
assay_library(wire FOLDERS wire)
target_link_libraries(assay_wire PUBLIC assay::core
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:cereal::cereal>)

# The judge does not link the engine, so it cannot include it.
assay_library(judging FOLDERS judging)
target_link_libraries(assay_judging PUBLIC assay::reference)

# Its loops go over every element of a kernel's results.
assay_library(samples FOLDERS samples)
target_compile_options(assay_samples PRIVATE $<$<CONFIG:Release>:-O3> -fopenmp-simd
                       # GCC 12 reports this inside fmt.
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
target_link_libraries(assay_samples PUBLIC assay::judging)

assay_library(oracles FOLDERS backends processes OPTIMISE lightly)
target_link_libraries(assay_oracles PUBLIC assay::judging assay::engine assay::wire)

if(ASSAY_LIBTORCH)
  add_subdirectory(libtorch)
endif()
add_subdirectory(ggml)

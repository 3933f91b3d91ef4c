# Here each target only replays its seeds. scripts/fuzz-parsers builds them with libFuzzer.
foreach(parser notation types npy protocol)
  add_executable(${parser}_parser ${parser}.cpp replay_seeds.cpp)
  target_link_libraries(${parser}_parser PRIVATE assay::engine assay::wire)
  assay_warnings(${parser}_parser)
  add_test(NAME Parser.${parser} COMMAND ${parser}_parser ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${parser})
endforeach()

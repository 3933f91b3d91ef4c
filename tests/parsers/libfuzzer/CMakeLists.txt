# A project of its own, so that only the parsers' sources are built with Clang and its sanitizers.
cmake_minimum_required(VERSION 3.25)
project(assay_parsers CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(fmt REQUIRED)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
file(CREATE_LINK ${root} ${PROJECT_BINARY_DIR}/assay SYMBOLIC)
include_directories(${PROJECT_BINARY_DIR})
add_compile_options(-Og -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -DASSAY_LIBFUZZER -w)
add_link_options(-fsanitize=fuzzer,address,undefined)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/core/*.cpp ${root}/oracles/wire/*.cpp)
foreach(part binding printing reading traversal type)
  list(APPEND sources ${root}/engine/solver/${part}.cpp)
endforeach()
add_library(parsers STATIC ${sources})
target_link_libraries(parsers PUBLIC fmt::fmt)
target_precompile_headers(parsers PRIVATE <algorithm> <complex> <filesystem> <map> <variant> <fmt/format.h>)

foreach(parser notation types npy protocol)
  add_executable(${parser} ../${parser}.cpp ../replay_seeds.cpp)
  target_link_libraries(${parser} PRIVATE parsers)
endforeach()

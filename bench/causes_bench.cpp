// Ranking and grouping should take time in proportion to the findings.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "assay/fuzz/causes/causes.hpp"

namespace assay::fuzz {
namespace {

/// All are in one operator and none explains another, which is the worst case.
void arranging(benchmark::State& state) {
  Record record;
  for (int i = 0; i < state.range(0); ++i) {
    record.findings.push_back(
        {.id = fmt::format("exp-wrong-{}", i),
         .op = "exp",
         .mode = "value",
         .features = std::set{fmt::format("a{}", i % 150), fmt::format("b{}", i / 150)},
         .program = fmt::format("x: f32[] = {}\ny = exp(x)\n", i)});
  }
  for ([[maybe_unused]] auto turn : state) {
    Record copy = record;
    arrange(copy, {});
    benchmark::DoNotOptimize(copy);
  }
}
BENCHMARK(arranging)->Arg(2000)->Arg(20000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace assay::fuzz

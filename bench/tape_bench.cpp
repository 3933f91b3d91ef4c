// How the tape's costs grow with its length.

#include <benchmark/benchmark.h>

#include "assay/engine/engine.hpp"

namespace assay::engine {
namespace {

Recorded chain(const Recorded& start, std::int64_t length) {
  Recorded end = start;
  for (std::int64_t i = 0; i < length; ++i) end = end.tape.apply(neg, end.variable);
  return end;
}

void branch_from_a_long_tape(benchmark::State& state) {
  const Recorded trunk = chain(Tape().leaf(ones({1})), state.range());
  while (state.KeepRunning()) benchmark::DoNotOptimize(trunk.tape.apply(neg, trunk.variable));
  state.SetComplexityN(state.range());
}

void build_differentiate_and_free(benchmark::State& state) {
  const Recorded start = Tape().leaf(ones({1}));
  while (state.KeepRunning()) {
    const Recorded end = chain(start, state.range());
    benchmark::DoNotOptimize(end.tape.backward(end.variable).of(start.variable));
  }
  state.SetComplexityN(state.range());
}

BENCHMARK(branch_from_a_long_tape)->RangeMultiplier(100)->Range(1, 1'000'000)->Complexity();
BENCHMARK(build_differentiate_and_free)
    ->RangeMultiplier(10)
    ->Range(1000, 1'000'000)
    ->Unit(benchmark::kMillisecond)
    ->Complexity();

}  // namespace
}  // namespace assay::engine

// How the time to check a program grows with its length, in whichever order its relations wake.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "assay/engine/typecheck/checker.hpp"

namespace {

namespace types = assay::engine::types;

enum class Order { forwards, backwards, shuffled };

/// Products, broadcasts, and sizes that are arithmetic on the unknown n.
assay::Outline chain(std::int64_t steps) {
  constexpr std::array patterns{"y{1} = matmul(y{0}, w)\n", "y{1} = add(y{0}, b)\n",
                                "y{1} = pad(y{0}, [0, 0, 1, 1])\n", "y{1} = y{0}[1:-1]\n"};
  std::string text = "y0: f32[n,k]\nw: f32[k,k]\nb: f32[m]\n";
  for (std::int64_t i = 0; i < steps; ++i)
    text += fmt::format(fmt::runtime(patterns[i % patterns.size()]), i, i + 1);
  return assay::parse_outline(text);
}

/// The inputs come after the steps, and their sizes last of all, so everything waits and wakes.
void check(benchmark::State& state, Order order) {
  assay::Outline outline = chain(state.range());
  const std::string last = outline.outputs.front();
  if (order == Order::backwards) std::ranges::reverse(outline.steps);
  if (order == Order::shuffled) std::ranges::shuffle(outline.steps, std::mt19937(1));
  const types::Type sized =
      types::tensor(assay::DType::f32, {types::Dim::constant(5), types::Dim::constant(3)});
  while (state.KeepRunning()) {
    types::ProgramChecker checker;
    for (const assay::Step& step : outline.steps) checker.add_step(step);
    checker.solve();
    for (const assay::DeclaredInput& input : outline.inputs) checker.add_input(input);
    checker.solve();
    checker.learn("y0", sized);
    if (checker.solve() != types::Status::solved || checker.type_of(last).dims() != sized.dims())
      state.SkipWithError("the last type is wrong");
  }
}

/// As `assay typecheck` and the engine do it.
void check_step_by_step(benchmark::State& state) {
  const assay::Outline outline = chain(state.range());
  while (state.KeepRunning()) types::ProgramChecker().add_outline(outline);
}

void lengths(benchmark::internal::Benchmark* bench) {
  bench->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
}

}  // namespace

BENCHMARK(check_step_by_step)->Apply(lengths);
BENCHMARK_CAPTURE(check, forwards, Order::forwards)->Apply(lengths);
BENCHMARK_CAPTURE(check, backwards, Order::backwards)->Apply(lengths);
BENCHMARK_CAPTURE(check, shuffled, Order::shuffled)->Apply(lengths);

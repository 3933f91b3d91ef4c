#include "assay/mutants/usual_test.hpp"

#include <algorithm>

#include "assay/oracles/backends/engine_backend.hpp"
#include "assay/properties/generate/programs.hpp"
#include "assay/properties/generate/random.hpp"

namespace assay::mutants {
namespace {

using properties::Random;

constexpr int input_count = 100;
/// Those of torch.testing.assert_close for f32.
constexpr double relative_tolerance = 1.3e-6, absolute_tolerance = 1e-5;

bool is_usual(const Program& program) {
  return program.steps.size() == 1 && std::ranges::all_of(program.inputs, [](const Input& input) {
           const Literal& x = input.literal;
           return x.size() > 0 && (x.dtype == DType::f32 || !is_inexact(x.dtype));
         });
}

Program with_normal_inputs(Program program, Random& random) {
  for (Input& input : program.inputs) {
    Literal& x = input.literal;
    std::vector<Number> values = x.values();
    if (is_inexact(x.dtype)) std::ranges::generate(values, [&] { return random.normal(); });
    x = Literal::of(x.dtype, x.shape, values);
  }
  return program;
}

void add_gradients_of_the_sum(Program& program, const Literal& y) {
  if (!is_floating(y.dtype)) return;
  const auto listed = [](const std::string& name) {
    return Argument{Argument::List{{Name{name}}}};
  };
  const Argument result = listed(program.steps.front().results.front());
  for (const Input& input : program.inputs) {
    if (!is_inexact(input.literal.dtype)) continue;
    program.steps.push_back({{"gradient_" + input.name},
                             &vjp_signature(),
                             {result, listed(input.name), listed("ones")}});
  }
  program.inputs.push_back(
      {"ones", Literal::of(y.dtype, y.shape, std::vector<Number>(y.size(), 1.0))});
}

bool is_close(const Literal& got, const Literal& wanted) {
  return got.dtype == wanted.dtype && got.shape == wanted.shape &&
         std::ranges::equal(got.values(), wanted.values(), [](const Number& a, const Number& b) {
           return identical(a, b) ||
                  std::abs(as_complex(a) - as_complex(b)) <=
                      absolute_tolerance + relative_tolerance * std::abs(as_complex(b));
         });
}

bool agrees(const oracles::Execution& got, const oracles::Execution& wanted) {
  return std::ranges::equal(got.results, wanted.results, [](const auto& a, const auto& b) {
    return std::ranges::equal(a, b, is_close);
  });
}

}  // namespace

bool usual_test_fails(const Mutant& mutant, std::uint64_t seed) {
  const std::unique_ptr<oracles::Backend> right = oracles::engine_backend();
  const fuzz::BackendSet backend_set = mutant.backend_set();
  const properties::Scope scope{.operators = {find_signature(mutant.place)},
                                .dtypes = {DType::f32},
                                .modes = {"value"},
                                .max_steps = 1,
                                .max_elements = 256};
  Random random(seed);
  for (int done = 0, tries = 0; done < input_count && tries < 20 * input_count; ++tries) {
    const std::optional<Program> drawn = properties::draw_program(random.next(), scope);
    if (!drawn || !is_usual(*drawn)) continue;
    Program program = with_normal_inputs(*drawn, random);
    const oracles::Execution value = right->run(program);
    if (value.stop) continue;
    add_gradients_of_the_sum(program, value.results.front().front());
    if (!agrees(backend_set.subject->run(program), right->run(program))) return true;
    ++done;
  }
  return false;
}

}  // namespace assay::mutants

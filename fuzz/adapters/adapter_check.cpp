#include "assay/fuzz/adapters/adapter_check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/core/notation.hpp"
#include "assay/oracles/judging/judge.hpp"
#include "assay/oracles/judging/restrictions.hpp"
#include "assay/properties/generate/programs.hpp"

namespace assay::fuzz {
namespace {

using oracles::Stop;

/// It is no operator: an adapter turns the tensor into its library's, and straight back.
const Signature& echo_signature() {
  static const Signature echo{"echo", {{"input", Takes::tensor}}};
  return echo;
}

bool declares(const oracles::Declaration& backend, std::string_view op) {
  return std::ranges::count(backend.operators, op) > 0;
}

AdapterTest check_declaration(const oracles::Declaration& backend) {
  std::vector<std::string> faults;
  const auto check_name = [&](const std::string& op) {
    if (op != "echo" && find_signature(op) == nullptr)
      faults.push_back(fmt::format("'{}' is no operator", op));
  };
  std::ranges::for_each(backend.operators, check_name);
  for (const auto& [op, restriction] : backend.restrictions) {
    if (op != "*" && !declares(backend, op))
      faults.push_back(fmt::format("'{}' is restricted but not declared", op));
  }
  if (backend.dtypes.empty()) faults.emplace_back("it declares no dtype");
  if (std::ranges::count(backend.modes, "value") == 0)
    faults.emplace_back("it lacks the mode value");
  return {"declaration", faults.empty() ? Verdict::ok : Verdict::wrong,
          fmt::format("{}", fmt::join(faults, "; "))};
}

/// Distinct elements, and among them those that are easiest to lose.
Literal specimen(DType dtype, const Shape& shape, const Layout& layout) {
  std::vector<Number> values;
  if (is_inexact(dtype)) {
    const FloatFormat format = float_format(dtype);
    values = {std::complex(1 + 2 * format.unit_roundoff(), -2.0), -0.0, format.largest(),
              format.smallest_normal()};
  } else {
    values = {integer_range(dtype).highest, integer_range(dtype).lowest};
  }
  while (std::ssize(values) < element_count(shape))
    values.emplace_back(std::ssize(values) % 7 == 0 ? 0 : std::ssize(values));
  values.resize(element_count(shape));
  return Literal::of(dtype, shape, values, layout);
}

std::vector<Literal> specimens(DType dtype) {
  std::vector<Literal> all;
  for (const Shape& shape : {Shape{5}, {}, {2, 3}, {0, 2}, {2, 1, 3, 2}, {70'000}})
    all.push_back(specimen(dtype, shape, Layout::dense(shape)));
  for (const Layout& layout : {Layout{{1, 2}}, {{7, 2}}, {{3, 1}, 4}, {{0, 1}}})
    all.push_back(specimen(dtype, {2, 3}, layout));
  if (is_inexact(dtype))
    all.push_back(Literal::of(dtype, {3}, std::vector<Number>{INFINITY, -INFINITY, NAN}));
  return all;
}

std::string shown(const Literal& literal) {
  const std::string text = program_text({.inputs = {{"x", literal}}});
  return text.substr(3, std::min<std::size_t>(text.find('\n') - 3, 160));
}

AdapterTest check_round_trips(oracles::Backend& backend, DType dtype) {
  AdapterTest test{fmt::format("round trips in {}", name(dtype)), Verdict::unsupported,
                   "it declares neither echo nor contiguous"};
  const Signature* op =
      declares(backend.declaration(), "echo") ? &echo_signature() : find_signature("contiguous");
  int trips = 0;
  for (const Literal& sent : specimens(dtype)) {
    const oracles::Execution answer =
        backend.run({{{"x", sent}}, {{{"y"}, op, {{Name{"x"}}}}}, {"y"}});
    if (answer.stop && answer.stop->kind == Stop::Kind::unsupported) continue;
    if (answer.stop)
      return {test.name, Verdict::wrong,
              fmt::format("on {}: {}", shown(sent), answer.stop->message)};
    const Literal& back = answer.results.at(0).at(0);
    if (back.dtype != dtype || back.shape != sent.shape ||
        !std::ranges::equal(back.values(), sent.values(), identical))
      return {test.name, Verdict::wrong,
              fmt::format("{} came back as {}", shown(sent), shown(back.dense()))};
    test = {test.name, Verdict::ok, fmt::format("{} tensors", ++trips)};
  }
  return test;
}

/// One batch with a small step of every operator. Only the form of the answers counts.
AdapterTest check_steps(oracles::Backend& backend) {
  const properties::Scope declared = properties::Scope::everything().within(backend.declaration());
  std::vector<Program> programs;
  for (const Signature* op : declared.operators) {
    properties::Scope scope{{op}, declared.dtypes, {"value"}, 1, 8, declared.declaration};
    if (std::ranges::count(scope.dtypes, DType::f32) > 0) scope.dtypes = {DType::f32};
    if (auto program = properties::draw_program(0, scope)) programs.push_back(std::move(*program));
  }
  const std::vector<oracles::Execution> answers = backend.run_batch(programs);
  std::size_t answered = 0;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    const oracles::Judgement judgement =
        oracles::Judge(programs[i])(answers[i], backend.declaration()).front();
    if (is_finding(judgement.verdict) && !judgement.mismatch)
      return {"steps", Verdict::wrong,
              fmt::format("{}: {}", step_text(programs[i].steps.front()), judgement.reason)};
    answered += answers[i].stop ? 0 : 1;
  }
  return {"steps", answered > 0 ? Verdict::ok : Verdict::unsupported,
          fmt::format("{} operators gave the right dtype and shape", answered)};
}

}  // namespace

std::vector<AdapterTest> check_adapter(oracles::Backend& backend) {
  std::vector<AdapterTest> tests{check_declaration(backend.declaration())};
  for (const DType dtype : backend.declaration().dtypes)
    tests.push_back(check_round_trips(backend, dtype));
  tests.push_back(check_steps(backend));
  return tests;
}

}  // namespace assay::fuzz

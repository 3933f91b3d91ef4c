#include "assay/properties/generate/derivatives.hpp"

#include <algorithm>
#include <set>
#include "assay/oracles/judging/writes.hpp"

namespace assay::properties {
namespace {

Argument names_of(const std::vector<Value>& values) {
  return {Argument::List(values.begin(), values.end())};
}

/// The inexact inputs that `ys` are computed from, through inexact values.
std::vector<Value> sources_of(const Draft& draft, const std::vector<Value>& ys) {
  std::set<std::string> needed;
  for (const Value& y : ys) needed.insert(y.name);
  const Program& program = draft.program();
  for (auto step = program.steps.rbegin(); step != program.steps.rend(); ++step) {
    if (std::ranges::none_of(step->results,
                             [&](const std::string& name) { return needed.contains(name); }))
      continue;
    for (const std::string& operand : step->operands()) {
      if (is_inexact(draft.literal(operand).dtype)) needed.insert(operand);
    }
  }
  std::vector<Value> sources;
  for (const Input& input : program.inputs) {
    // Through a write, any input may reach any result.
    const bool is_source =
        program.writes() ? is_inexact(input.literal.dtype) : needed.contains(input.name);
    if (is_source && !oracles::is_written(program, input.name))
      sources.push_back(draft.value(input.name));
  }
  return sources;
}

/// The latest inexact result, and now and then an earlier one beside it.
std::vector<Value> draw_ys(Draft& draft) {
  std::vector<Value> results;
  for (const Step& step : draft.program().steps) {
    if (step.is_derivative()) results.clear();
    for (const std::string& name : step.results) {
      if (is_inexact(draft.literal(name).dtype)) results.push_back(draft.value(name));
    }
  }
  if (results.size() < 2) return results;
  const Value earlier = results[draft.random.below(results.size() - 1)];
  if (draft.program().writes() && draft.random.chance(0.5)) return {earlier};
  return draft.random.chance(0.25) ? std::vector{earlier, results.back()}
                                   : std::vector{results.back()};
}

/// Any subset of the sources, and now and then an input that `ys` do not depend on.
std::vector<Value> draw_xs(Draft& draft, const std::vector<Value>& ys) {
  std::vector<Value> xs = sources_of(draft, ys);
  if (xs.empty()) return xs;
  draft.random.shuffle(xs);
  if (draft.swarm.scale != Scale::row && draft.random.chance(0.5))
    xs.resize(draft.random.between(1, std::ssize(xs)));
  const Value any =
      draft.value(draft.program().inputs[draft.random.below(draft.program().inputs.size())].name);
  if (draft.random.chance(0.1) && is_inexact(any.dtype) &&
      !oracles::is_written(draft.program(), any.name) &&
      std::ranges::count(xs, any.name, &Value::name) == 0)
    xs.push_back(any);
  return xs;
}

bool append_derivative(Draft& draft, const Signature& op) {
  const Program& program = draft.program();
  if (program.writes() && !std::ranges::all_of(program.inputs, &std::string::empty, &Input::shares))
    return false;
  for (const Step& step : program.steps) {
    const auto is_narrow = [&](const std::string& name) {
      return is_8_bit_float(draft.literal(name).dtype);
    };
    if (std::ranges::any_of(step.operands(), is_narrow) ||
        std::ranges::any_of(step.results, is_narrow))
      return false;
  }
  const std::vector<Value> ys = draw_ys(draft);
  const std::vector<Value> xs = draw_xs(draft, ys);
  if (xs.empty()) return false;
  const bool reverse = &op == &vjp_signature();
  std::vector<Value> directions;
  for (const Value& like : reverse ? ys : xs)
    directions.push_back(draft.direction(like, reverse ? "g" : "t"));
  return draft.append_derivative(
      {.op = &op, .arguments = {names_of(ys), names_of(xs), names_of(directions)}},
      reverse ? xs : ys, "d");
}

}  // namespace

bool append_derivatives(Draft& draft, std::string_view mode) {
  if (mode == "value" || draft.is_closed()) return true;
  const std::size_t dot = mode.find('.');
  if (dot != std::string_view::npos && !append_derivatives(draft, mode.substr(dot + 1)))
    return false;
  return append_derivative(draft, *find_signature(mode.substr(0, dot)));
}

}  // namespace assay::properties

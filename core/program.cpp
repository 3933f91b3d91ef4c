#include "assay/core/program.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

namespace assay {
namespace {

using Names = std::unordered_set<std::string>;

Names name_set(const std::vector<std::string>& names) { return {names.begin(), names.end()}; }

bool any_among(const std::vector<std::string>& names, const Names& set) {
  return std::ranges::any_of(names, [&](const std::string& name) { return set.contains(name); });
}

}  // namespace

const Argument& Step::argument(std::string_view parameter) const {
  return arguments.at(op->position_of(parameter).value());
}

std::vector<std::string> Step::operands() const {
  std::vector<std::string> names;
  for (const Argument& argument : arguments) {
    for (std::string& name : argument.names()) names.push_back(std::move(name));
  }
  if (!out.empty()) names.push_back(out);
  return names;
}

bool Program::writes() const {
  return std::ranges::any_of(steps, [](const Step& step) { return step.writes(); });
}

const Input* Program::find_input(std::string_view name) const {
  const auto found = std::ranges::find(inputs, name, &Input::name);
  return found == inputs.end() ? nullptr : &*found;
}

std::vector<std::size_t> differentiated_steps(const Program& program, std::size_t derivative) {
  if (program.writes()) {
    std::vector<std::size_t> all(derivative);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  Names varying = name_set(program.steps[derivative].argument("x").names());
  std::vector<std::size_t> downstream;
  for (std::size_t i = 0; i < derivative; ++i) {
    const Step& step = program.steps[i];
    if (!any_among(step.operands(), varying)) continue;
    varying.insert(step.results.begin(), step.results.end());
    downstream.push_back(i);
  }

  Names needed = name_set(program.steps[derivative].argument("y").names());
  std::vector<std::size_t> path;
  for (auto i = downstream.rbegin(); i != downstream.rend(); ++i) {
    if (!any_among(program.steps[*i].results, needed)) continue;
    needed.merge(name_set(program.steps[*i].operands()));
    path.push_back(*i);
  }
  std::ranges::reverse(path);
  return path;
}

std::string mode_of(const Program& program, std::size_t step) {
  if (!program.steps[step].is_derivative()) return "value";
  std::string mode(program.steps[step].op->name);
  const std::vector<std::size_t> path = differentiated_steps(program, step);
  const auto inner = std::find_if(path.rbegin(), path.rend(),
                                  [&](std::size_t i) { return program.steps[i].is_derivative(); });
  return inner == path.rend() ? mode : mode + "." + mode_of(program, *inner);
}

std::vector<const Signature*> operators_of(const Program& program, std::size_t step) {
  if (!program.steps[step].is_derivative()) return {program.steps[step].op};
  std::vector<const Signature*> found;
  for (const std::size_t inner : differentiated_steps(program, step)) {
    for (const Signature* op : operators_of(program, inner)) {
      if (std::ranges::count(found, op) == 0) found.push_back(op);
    }
  }
  return found;
}

}  // namespace assay

#include "assay/engine/typecheck/checker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

/// The relation's arguments are the step's operands, then a tuple of its results.
Progress infer_step(const Step& step, const Type& relation, Reporter& reporter) {
  const auto operands = std::span(relation.children()).first(relation.head().input_count);
  if (std::ranges::any_of(operands, &Type::has_hole)) return Progress::waiting;
  const TypeRule* rule = find_type_rule(step.op->name);
  require(rule != nullptr, "it has no type rule");
  Inference inference(step, operands, reporter);
  try {
    const Results results = (*rule)(inference);
    const Types& named = relation.children().back().children();
    if (results.size() != named.size())
      require(false, fmt::format("it gives {} results here, not {}", results.size(), named.size()));
    for (std::size_t i = 0; i < named.size(); ++i) reporter.assign(named[i], results[i].type());
  } catch (const Undetermined&) {
    return Progress::waiting;
  }
  return Progress::finished;
}

}  // namespace

Span ProgramChecker::span_at(Position position, std::size_t length) const {
  return {source_, position.line, position.column, position.line,
          position.column + static_cast<int>(length) - 1};
}

const Type& ProgramChecker::hole_of(const std::string& name) {
  Type& found = holes_[name];
  if (!found) found = hole(name);
  return found;
}

void ProgramChecker::add_input(const DeclaredInput& input) {
  Dims dims;
  for (const auto& [value, position] : input.sizes) {
    const std::string* symbol = std::get_if<std::string>(&value);
    Dim& dim = dims.emplace_back(symbol == nullptr  ? Dim::constant(std::get<std::int64_t>(value))
                                 : *symbol == "Any" ? Dim::any()
                                                    : Dim::symbol(*symbol));
    dim.origin = span_at(position, dim.text().size());
  }
  learn(input.name, tensor(input.dtype, std::move(dims)));
}

void ProgramChecker::add_step(const Step& step) {
  Types arguments;
  for (const std::string& operand : step.operands()) arguments.push_back(hole_of(operand));
  Types results;
  for (const std::string& result : step.results) results.push_back(hole_of(result));
  arguments.push_back(tuple(std::move(results)));
  const Type constraint =
      relation(std::string(step.op->name), std::move(arguments))
          .at(span_at(step.position, step.op->name == "subscript" ? 1 : step.op->name.size()));
  latest_ = &step;
  steps_[solver_.add_relation(constraint, std::bind_front(infer_step, std::cref(step))).value()] =
      &step;
}

void ProgramChecker::add_outline(const Outline& outline) {
  for (const DeclaredInput& input : outline.inputs) add_input(input);
  for (const Step& step : outline.steps) {
    add_step(step);
    solve();
  }
}

Status ProgramChecker::solve() {
  const std::size_t known = solver_.diagnostics().size();
  const Status status = solver_.solve();
  for (const Diagnostic& diagnostic : std::span(solver_.diagnostics()).subspan(known))
    faults_.push_back({steps_.at(diagnostic.relation.value()), latest_, diagnostic});
  return status;
}

bool ProgramChecker::learn(const std::string& name, const Type& type) {
  return solver_.unify(hole_of(name), type).has_value();
}

Type ProgramChecker::type_of(const std::string& name) {
  return solver_.resolve(hole_of(name)).value();
}

}  // namespace assay::engine::types

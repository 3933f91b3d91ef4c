#include "assay/engine/program/run.hpp"

#include <algorithm>

#include "assay/engine/autograd/walk.hpp"
#include "assay/engine/program/tables.hpp"
#include "assay/engine/solver/notation.hpp"
#include "assay/engine/tensor/literals.hpp"
#include "assay/engine/typecheck/checker.hpp"

namespace assay::engine {
namespace {

void bind_results(Scope& scope, const Step& step, const Tensors& results) {
  if (results.size() != step.results.size()) {
    throw Error(std::string(step.op->name) + " gives " + std::to_string(results.size()) +
                " results, not " + std::to_string(step.results.size()));
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    scope.insert_or_assign(step.results[i], results[i]);
  }
}

Tensors run_step(const Program& program, std::size_t index, const Scope& scope, Recording recording,
                 const Dispatch& dispatch);

/// `scope` after the steps from x to y have run again, on traced copies of x.
Scope retraced(const Program& program, std::size_t derivative, Scope scope,
               const Dispatch& dispatch) {
  const std::vector<std::string> x = program.steps[derivative].argument("x").names();
  const auto trace = [&](const std::string& name) {
    const auto found = scope.find(name);
    if (found != scope.end()) found->second = traced(found->second);
  };
  std::ranges::for_each(x, trace);
  for (const std::size_t index : differentiated_steps(program, derivative)) {
    const Step& step = program.steps[index];
    bind_results(scope, step, run_step(program, index, scope, Recording::on, dispatch));
    // One x may be computed from another.
    for (const std::string& name : step.results) {
      if (std::ranges::count(x, name) > 0) trace(name);
    }
  }
  return scope;
}

Tensors run_step(const Program& program, std::size_t index, const Scope& scope, Recording recording,
                 const Dispatch& dispatch) {
  const Step& step = program.steps[index];
  if (!step.is_derivative()) return dispatch(step, scope);
  const Scope inner = retraced(program, index, scope, dispatch);
  const auto walk = step.op == &vjp_signature() ? pull_back : push_forward;
  // The seeds come from the outer scope, where they do not depend on this step's x.
  return walk(read_argument<Tensors>(step, 0, inner), read_argument<Tensors>(step, 1, inner),
              read_argument<Tensors>(step, 2, scope), recording);
}

std::string refusal_of(const types::Fault& fault, types::ProgramChecker& checker) {
  std::string operands;
  for (const std::string& name : fault.step->operands())
    operands += (operands.empty() ? "" : ", ") + type_text(checker.type_of(name));
  return std::string(fault.step->op->name) + "(" + operands + "): " + fault.diagnostic.message;
}

bool computes_in_8_bits(const Step& step, const Scope& scope) {
  const auto is_byte = [&](const std::string& name) {
    return is_8_bit_float(scope.at(name).dtype());
  };
  const auto names_byte = [](const Argument& each) {
    return each.is<DType>() && is_8_bit_float(each.as<DType>());
  };
  return !step.op->takes_storage_dtypes() && (std::ranges::any_of(step.operands(), is_byte) ||
                                              std::ranges::any_of(step.arguments, names_byte));
}

std::vector<Literal> literals_of(const Tensors& tensors) {
  std::vector<Literal> literals(tensors.size());
  std::ranges::transform(tensors, literals.begin(), to_literal);
  return literals;
}

}  // namespace

std::string_view version() { return ASSAY_VERSION; }

bool has_operator(std::string_view name) { return find_binding(name) != nullptr; }

Tensors run_operator(const Step& step, const Scope& scope) {
  return find_binding(step.op->name)->run(step, scope);
}

Outcome run_program(const Program& program, const Dispatch& dispatch) {
  Outcome outcome;
  try {
    const Outline outline = Outline::of(program);
    types::ProgramChecker checker;
    checker.add_outline(outline);
    const std::vector<types::Fault>& faults = checker.faults();
    Scope scope;
    for (const Input& input : program.inputs)
      scope.emplace(input.name, from_literal(input.literal));
    for (std::size_t index = 0; index < program.steps.size(); ++index) {
      const Step& step = program.steps[index];
      if (!step.is_derivative() && !has_operator(step.op->name)) {
        outcome.failure = {true, "the engine has no " + std::string(step.op->name)};
        break;
      }
      if (computes_in_8_bits(step, scope)) {
        outcome.failure = {true, "the engine only stores and casts 8-bit floats"};
        break;
      }
      if (!faults.empty() && faults.front().noticed_at == &outline.steps[index])
        throw Error(refusal_of(faults.front(), checker));
      const Tensors results = run_step(program, index, scope, Recording::off, dispatch);
      bind_results(scope, step, results);
      outcome.results.push_back(literals_of(results));
    }
  } catch (const std::exception& error) {
    outcome.failure = {false, error.what()};
  }
  return outcome;
}

}  // namespace assay::engine

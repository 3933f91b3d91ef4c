#include "assay/engine/nested/program_target.hpp"

#include <algorithm>

#include "assay/engine/program/run.hpp"
#include "assay/engine/tensor/error.hpp"
#include "assay/engine/tensor/literals.hpp"

namespace assay::engine {
namespace {

/// The number of steps if none has that result.
std::size_t step_that_gives(const Program& program, const std::string& name) {
  const auto gives = [&](const Step& step) { return step.results.front() == name; };
  return std::ranges::find_if(program.steps, gives) - program.steps.begin();
}

Step completed(std::string result, std::string_view op, std::vector<Argument> arguments) {
  const Signature* signature = find_signature(op);
  if (signature == nullptr) throw Error("step: there is no operator " + std::string(op));
  const std::vector<Parameter>& parameters = signature->parameters;
  while (arguments.size() < parameters.size() && parameters[arguments.size()].fallback)
    arguments.push_back(*parameters[arguments.size()].fallback);
  if (arguments.size() != parameters.size())
    throw Error("step: the arguments do not fit " + signature_text(*signature));
  return {{std::move(result)}, signature, std::move(arguments)};
}

}  // namespace

Name ProgramTarget::adopt(const Tensor& tensor) {
  Name name{"x" + std::to_string(program_.inputs.size())};
  program_.inputs.push_back({name.text, to_literal(tensor).dense()});
  return name;
}

Name ProgramTarget::step(std::string_view op, std::vector<Argument> arguments) {
  Name name{"y" + std::to_string(program_.steps.size())};
  Step next = completed(name.text, op, std::move(arguments));
  require_defined(next.operands());
  program_.steps.push_back(std::move(next));
  return name;
}

Program ProgramTarget::program(const NestedOf<Name>& result) const {
  Program whole = program_;
  for (const Name& name : result.tensors()) whole.outputs.push_back(name.text);
  require_defined(whole.outputs);
  return whole;
}

Nested ProgramTarget::evaluate(const NestedOf<Name>& result) const {
  const Program whole = program(result);
  const Outcome outcome = run_program(whole);
  if (outcome.failure) throw Error(outcome.failure->message);
  std::vector<Tensor> tensors;
  for (const std::string& name : whole.outputs) {
    const Input* input = whole.find_input(name);
    tensors.push_back(from_literal(
        input != nullptr ? input->literal : outcome.results[step_that_gives(whole, name)].front()));
  }
  return {result.kind(), std::move(tensors)};
}

void ProgramTarget::require_defined(const std::vector<std::string>& names) const {
  for (const std::string& name : names) {
    if (program_.find_input(name) == nullptr &&
        step_that_gives(program_, name) == program_.steps.size())
      throw Error("the program has no tensor called " + name);
  }
}

}  // namespace assay::engine

#include "assay/properties/shrink/names.hpp"
#include "assay/core/storages.hpp"

namespace assay::properties {

void rename(Argument& argument, const Renaming& renaming) {
  if (auto* name = std::get_if<Name>(&argument.value);
      name != nullptr && renaming.contains(name->text)) {
    name->text = renaming.at(name->text);
  }
  if (auto* list = std::get_if<Argument::List>(&argument.value)) {
    for (Argument& item : *list) rename(item, renaming);
  }
}

void rename(Step& step, const Renaming& renaming) {
  for (Argument& argument : step.arguments) rename(argument, renaming);
  if (renaming.contains(step.out)) step.out = renaming.at(step.out);
}

Renaming plain_names(const Program& program) {
  Renaming renaming;
  std::map<std::string, int> uses;
  const auto christen = [&](const std::string& old, const std::string& stem) {
    if (renaming.contains(old)) return;
    const int number = ++uses[stem];
    renaming[old] = number == 1 ? stem : stem + std::to_string(number);
  };
  for (const Step& step : program.steps) {
    for (std::size_t i = 0; i < step.arguments.size(); ++i) {
      const bool is_direction = step.is_derivative() && i + 1 == step.arguments.size();
      for (const std::string& old : step.arguments[i].names())
        christen(old, is_direction ? std::string(step.op->parameters[i].name) : "x");
    }
    if (!step.out.empty()) christen(step.out, "o");
    const char* stem = step.op == &vjp_signature()   ? "dx"
                       : step.op == &jvp_signature() ? "dy"
                                                     : "y";
    for (const std::string& result : step.results) christen(result, stem);
  }
  for (const Input& input : program.inputs) christen(input.name, "x");
  return renaming;
}

Program with_plain_names(Program program) {
  const Renaming renaming = plain_names(program);
  // The order of arguments that are written or shared may matter to a compiler.
  if (!uses_memory(program)) {
    std::vector<std::string> read;
    for (const Step& step : program.steps)
      std::ranges::move(step.operands(), std::back_inserter(read));
    std::ranges::stable_sort(program.inputs, {}, [&](const Input& input) {
      return std::ranges::find(read, input.name) - read.begin();
    });
  }
  program = settled(std::move(program));
  const auto rename_inputs = [&](std::vector<Input>& inputs) {
    for (Input& input : inputs) {
      input.name = renaming.at(input.name);
      if (!input.shares.empty()) input.shares = renaming.at(input.shares);
    }
  };
  rename_inputs(program.inputs);
  std::ranges::for_each(program.earlier_calls, rename_inputs);
  for (Step& step : program.steps) {
    rename(step, renaming);
    for (std::string& result : step.results) result = renaming.at(result);
  }
  for (std::string& output : program.outputs) output = renaming.at(output);
  return program;
}

}  // namespace assay::properties

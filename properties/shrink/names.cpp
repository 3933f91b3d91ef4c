#include "assay/properties/shrink/names.hpp"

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

Program with_plain_names(Program program) {
  Renaming renaming;
  std::map<std::string, int> uses;
  const auto christen = [&](const std::string& old, const std::string& stem) {
    const int number = ++uses[stem];
    return renaming[old] = number == 1 ? stem : stem + std::to_string(number);
  };
  std::vector<Input> inputs;
  const auto take_input = [&](const std::string& old, const std::string& stem) {
    if (!renaming.contains(old))
      inputs.push_back({christen(old, stem), program.find_input(old)->literal});
  };
  for (Step& step : program.steps) {
    for (std::size_t i = 0; i < step.arguments.size(); ++i) {
      const bool is_direction = step.is_derivative() && i + 1 == step.arguments.size();
      for (const std::string& old : step.arguments[i].names())
        take_input(old, is_direction ? std::string(step.op->parameters[i].name) : "x");
      rename(step.arguments[i], renaming);
    }
    const char* stem = step.op == &vjp_signature()   ? "dx"
                       : step.op == &jvp_signature() ? "dy"
                                                     : "y";
    for (std::string& result : step.results) result = christen(result, stem);
  }
  for (const Input& input : program.inputs) take_input(input.name, "x");
  for (std::string& output : program.outputs) output = renaming.at(output);
  program.inputs = std::move(inputs);
  return program;
}

}  // namespace assay::properties

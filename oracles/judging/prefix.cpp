#include "assay/oracles/judging/prefix.hpp"

#include <algorithm>
#include "assay/core/storages.hpp"

namespace assay::oracles {

Program prefix(const Program& program, std::size_t count) {
  Program part{.steps = program.steps};
  part.steps.resize(count);
  part.outputs = count == program.steps.size() ? program.outputs : part.steps.back().results;
  part.earlier_calls = program.earlier_calls;
  // An input that no step reads may still be written through another.
  if (uses_memory(program)) {
    part.inputs = program.inputs;
    return part;
  }
  std::vector<std::string> read;
  for (const Step& step : part.steps) std::ranges::move(step.operands(), std::back_inserter(read));
  for (const Input& input : program.inputs) {
    if (std::ranges::count(read, input.name) > 0) part.inputs.push_back(input);
  }
  std::erase_if(part.outputs, [&](const std::string& output) {
    return program.find_input(output) != nullptr && std::ranges::count(read, output) == 0;
  });
  return settled(std::move(part));
}

}  // namespace assay::oracles

// The pass that makes arguments plainer.

#include "assay/properties/shrink/passes.hpp"

namespace assay::properties {
namespace {

std::vector<Argument> plainer_slices(const Slice& slice) {
  return {{Slice{}},
          {Slice{{}, slice.stop, slice.step}},
          {Slice{slice.start, {}, slice.step}},
          {Slice{slice.start, slice.stop, {}}}};
}

std::vector<Argument> plainer(const Argument& argument) {
  std::vector<Argument> found;
  if (argument.is<Slice>()) return plainer_slices(argument.as<Slice>());
  if (argument.is<DType>()) return {{DType::f32}, {DType::bf16}, {DType::i64}};
  if (argument.is<Number>()) {
    for (const Number& number : simpler_numbers(argument.as<Number>())) found.push_back({number});
  }
  if (!argument.is<Argument::List>()) return found;
  const auto& items = argument.as<Argument::List>();
  for (std::ptrdiff_t i = 0; i < std::ssize(items); ++i) {
    Argument::List edited = items;
    edited.erase(edited.begin() + i);
    if (!edited.empty()) found.push_back({edited});
    for (Argument& item : plainer(items[i])) {
      edited = items;
      edited[i] = std::move(item);
      found.push_back({edited});
    }
  }
  return found;
}

}  // namespace

Candidates plainer_arguments(const Failing& failing) {
  const Program& program = failing.program;
  Candidates candidates;
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    for (std::size_t i = 0; i < step.arguments.size() && !step.is_derivative(); ++i) {
      const Parameter& parameter = step.op->parameters[i];
      std::vector<Argument> options = plainer(step.arguments[i]);
      // A size of -1 follows the input, which can then shrink.
      if (parameter.takes == Takes::integers)
        options.insert(options.begin(), Argument::integers({-1}));
      if (parameter.fallback) options.insert(options.begin(), *parameter.fallback);
      for (Argument& option : options) {
        Program candidate = program;
        candidate.steps[index].arguments[i] = std::move(option);
        candidates.push_back(pruned(std::move(candidate)));
      }
    }
  }
  return candidates;
}

}  // namespace assay::properties

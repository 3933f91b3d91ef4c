// The pass that takes away calls, outputs, writes and sharing.

#include <algorithm>

#include "assay/properties/shrink/passes.hpp"

namespace assay::properties {
namespace {

/// Whatever named its result names its target.
Program without_write(Program program, std::size_t index) {
  const Step step = program.steps[index];
  program = with_step_bypassed(std::move(program), index, step.target());
  std::ranges::replace(program.outputs, step.results.front(), step.target());
  program.steps.erase(program.steps.begin() + static_cast<std::ptrdiff_t>(index));
  return pruned(std::move(program));
}

Program with_plain_form(Program program, std::size_t index) {
  Step& step = program.steps[index];
  step.is_in_place = false;
  step.out.clear();
  return pruned(std::move(program));
}

}  // namespace

Candidates fewer_effects(const Failing& failing) {
  const Program& program = failing.program;
  Candidates candidates;
  for (std::ptrdiff_t i = 0; i < std::ssize(program.earlier_calls); ++i) {
    auto& calls = candidates.emplace_back(program).earlier_calls;
    calls.erase(calls.begin() + i);
  }
  for (std::size_t i = program.steps.size(); i-- > 0;) {
    const Step& step = program.steps[i];
    if (!step.writes()) continue;
    if (program.steps.size() > 1 && step.results.size() == 1)
      candidates.push_back(without_write(program, i));
    if (step.op->name != "copy" && step.op->name != "fill")
      candidates.push_back(with_plain_form(program, i));
  }
  for (std::size_t i = 0; i < program.outputs.size() && program.outputs.size() > 1; ++i) {
    Program fewer = program;
    std::erase(fewer.outputs, program.outputs[i]);
    candidates.push_back(pruned(std::move(fewer)));
  }
  // Where steps are hidden, an earlier one may be wrong by itself.
  for (std::size_t i = 0; failing.is_joint && i + 1 < program.steps.size(); ++i) {
    Program shorter = program;
    shorter.steps.resize(i + 1);
    shorter.outputs = shorter.steps.back().results;
    candidates.push_back(pruned(std::move(shorter)));
  }
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    if (!program.inputs[i].shares.empty())
      candidates.emplace_back(program).inputs[i].shares.clear();
  }
  return candidates;
}

}  // namespace assay::properties

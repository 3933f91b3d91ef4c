// The passes that take steps away.

#include <algorithm>
#include <set>

#include "assay/core/notation/limits.hpp"
#include "assay/properties/generate/arrangement.hpp"
#include "assay/properties/shrink/names.hpp"
#include "assay/properties/shrink/passes.hpp"

namespace assay::properties {
namespace {

Argument::List& items(Argument& argument) { return std::get<Argument::List>(argument.value); }

bool has_values(const Failing& failing, const Step& step) {
  return std::ranges::all_of(
      step.results, [&](const std::string& name) { return failing.values.contains(name); });
}

/// The layout, if a case file can state it. A huge step leaves a huge stride on an axis of size 1.
Layout writable_layout(const Literal& seen) {
  const auto fits = [](std::int64_t n) { return n >= 0 && n <= notation::max_elements; };
  return fits(seen.layout.offset) && std::ranges::all_of(seen.layout.strides, fits)
             ? seen.layout
             : Layout::dense(seen.shape);
}

/// The step's results become inputs.
Program with_step_as_inputs(const Failing& failing, std::size_t index) {
  Program program = failing.program;
  for (const std::string& name : program.steps[index].results) {
    const Literal& seen = failing.values.at(name);
    program.inputs.push_back(
        {name, Literal::of(seen.dtype, seen.shape, seen.values(), writable_layout(seen))});
  }
  program.steps.erase(program.steps.begin() + static_cast<std::ptrdiff_t>(index));
  return program;
}

/// Cotangents that tell elements apart, in the layouts that later steps could have handed back.
std::vector<Literal> stand_in_directions(const Literal& like) {
  std::vector<Number> values(like.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<double>(1 + i % 7) * (i % 3 == 2 ? -1 : 1);
  Arrangement transposed = Arrangement::dense(like.shape.size());
  std::ranges::reverse(transposed.axes);
  return {Literal::of(like.dtype, like.shape, values),
          Literal::of(like.dtype, like.shape, values, transposed.layout(like.shape)),
          Literal::of(like.dtype, like.shape, values, {Shape(like.shape.size(), 0)})};
}

/// Points a derivative step's y or x at one value, with a new direction if that side takes one.
void add_retargeted(Candidates& candidates, Program program, std::size_t index, const char* side,
                    const std::string& name, const Literal& value) {
  if (!is_inexact(value.dtype)) return;
  Step& step = program.steps[index];
  step.arguments[step.op->position_of(side).value()] = {Argument::List{{Name{name}}}};
  if ((step.op == &vjp_signature()) != (side[0] == 'y')) {
    step.results.resize(1);
    if (index + 1 == program.steps.size()) program.outputs = step.results;
    candidates.push_back(pruned(program));
    return;
  }
  const std::string direction = std::string(step.op->parameters.back().name) + "_" + name;
  if (program.find_input(direction) != nullptr) return;
  step.arguments.back() = {Argument::List{{Name{direction}}}};
  for (Literal& literal : stand_in_directions(value)) {
    Program candidate = program;
    candidate.inputs.push_back({direction, std::move(literal)});
    candidates.push_back(pruned(std::move(candidate)));
  }
}

/// Drops one x or one y, and with it its direction or its result.
void add_with_shorter_list(Candidates& candidates, const Program& program, std::size_t index,
                           const char* side) {
  const std::size_t position = program.steps[index].op->position_of(side).value();
  const auto count = std::ssize(program.steps[index].arguments[position].names());
  for (std::ptrdiff_t i = 0; count > 1 && i < count; ++i) {
    Program candidate = program;
    Step& step = candidate.steps[index];
    items(step.arguments[position]).erase(items(step.arguments[position]).begin() + i);
    if ((step.op == &vjp_signature()) == (side[0] == 'y')) {
      items(step.arguments.back()).erase(items(step.arguments.back()).begin() + i);
    } else {
      std::erase(candidate.outputs, step.results[i]);
      step.results.erase(step.results.begin() + i);
    }
    candidates.push_back(pruned(std::move(candidate)));
  }
}

}  // namespace

Program with_step_bypassed(Program program, std::size_t index, const std::string& operand) {
  const std::string result = program.steps[index].results.front();
  for (Step& later : std::span(program.steps).subspan(index + 1))
    rename(later, {{result, operand}});
  return program;
}

Program pruned(Program program) {
  std::set<std::string> needed(program.outputs.begin(), program.outputs.end());
  const auto is_needed = [&](const std::string& name) { return needed.contains(name); };
  for (auto step = program.steps.end(); step != program.steps.begin();) {
    --step;
    if (std::ranges::none_of(step->results, is_needed) && !step->writes()) {
      step = program.steps.erase(step);
    } else {
      for (const std::string& operand : step->operands()) needed.insert(operand);
    }
  }
  std::erase_if(program.inputs, [&](const Input& input) { return !is_needed(input.name); });
  return program;
}

Candidates fewer_steps(const Failing& failing) {
  const std::vector<Step>& steps = failing.program.steps;
  Candidates candidates;
  // A law's case may be inputs alone, any one of which may be the culprit.
  for (std::size_t i = 0; steps.empty() && i < failing.program.inputs.size(); ++i)
    candidates.push_back(pruned({failing.program.inputs, {}, {failing.program.inputs[i].name}}));
  for (std::size_t last = 0; last < steps.size(); ++last) {
    if (failing.step.value_or(last) != last) continue;
    Program shorter = failing.program;
    shorter.outputs = steps[last].results;
    candidates.push_back(pruned(std::move(shorter)));
  }
  for (std::size_t index = steps.empty() ? 0 : steps.size() - 1; index-- > 0;) {
    if (has_values(failing, steps[index]))
      candidates.push_back(pruned(with_step_as_inputs(failing, index)));
    for (const std::string& operand : steps[index].operands()) {
      candidates.push_back(pruned(with_step_bypassed(failing.program, index, operand)));
    }
  }
  return candidates;
}

Candidates shorter_derivatives(const Failing& failing) {
  const Program& program = failing.program;
  Candidates candidates;
  for (std::size_t index = program.steps.size(); index-- > 0;) {
    if (!program.steps[index].is_derivative()) continue;
    add_with_shorter_list(candidates, program, index, "x");
    add_with_shorter_list(candidates, program, index, "y");
    for (const std::size_t inner : differentiated_steps(program, index)) {
      if (!has_values(failing, program.steps[inner])) continue;
      for (const std::string& name : program.steps[inner].results) {
        // The derivative ends at this value, or starts from it.
        add_retargeted(candidates, program, index, "y", name, failing.values.at(name));
        Program cut = with_step_as_inputs(failing, inner);
        add_retargeted(candidates, cut, index - 1, "x", name, failing.values.at(name));
        if (index < 2 || !cut.steps[index - 2].is_derivative()) continue;
        // Under a second derivative, the first one has to move with it.
        Candidates moved;
        cut.outputs.push_back(name);
        add_retargeted(moved, cut, index - 2, "x", name, failing.values.at(name));
        if (moved.empty()) continue;
        add_retargeted(candidates, moved.front(), moved.front().steps.size() - 1, "x", name,
                       failing.values.at(name));
      }
    }
  }
  return candidates;
}

}  // namespace assay::properties

#pragma once

#include <string>
#include <vector>

#include "assay/core/notation.hpp"
#include "assay/reference/evaluate.hpp"

namespace assay::reference {

/// The truth of a case's last step.
inline Truth truth_of(const std::string& text, const Question& question = {}) {
  const Program program = parse_program(text);
  Values values = inputs_of(program);
  for (std::size_t step = 0; step + 1 < program.steps.size(); ++step)
    advance(program, step, values);
  return evaluate(program, program.steps.size() - 1, lookup_in(values), question);
}

inline TrueElement first_of(const std::string& text, const Question& question = {}) {
  return truth_of(text, question).at(0).elements.at(0);
}

/// "f32[2] 1 2": the type and the nearest values of each result.
inline std::string shown(const std::string& text) {
  std::string all;
  for (const TrueTensor& tensor : truth_of(text)) {
    all += (all.empty() ? "" : "; ") + type_text(tensor.dtype, tensor.shape);
    for (const Number& value : tensor.nearest().values())
      all += " " + element_text(tensor.dtype, value);
  }
  return all;
}

/// The rule that the case's last step breaks, or nothing.
inline std::string broken_rule(const std::string& text) {
  try {
    truth_of(text);
  } catch (const Invalid& invalid) {
    return invalid.rule;
  }
  return "";
}

}  // namespace assay::reference

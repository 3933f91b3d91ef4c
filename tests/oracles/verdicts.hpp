#pragma once

#include "assay/core/notation.hpp"
#include "assay/oracles/backends/reference_backend.hpp"
#include "assay/oracles/judging/judge.hpp"

namespace assay::oracles {

/// The verdict on the last step when it gives `answer`, such as "f32[] = 1".
inline Verdict verdict(const std::string& text, const std::string& answer) {
  const Program program = parse_program(text);
  Execution execution = reference_backend()->run(program);
  execution.results.resize(program.steps.size());
  execution.results.back() = {parse_program("r: " + answer).inputs.front().literal};
  execution.stop.reset();
  return Judge(program)(execution, {}).back().verdict;
}

inline Verdict verdict(const std::string& text, Stop::Kind kind) {
  const Program program = parse_program(text);
  return Judge(program)({.stop = Stop{kind, "why"}}, {}).back().verdict;
}

/// The judgement of the last step when each of its first result's values is changed.
inline Judgement judged_with(const Program& program, const std::function<double(double)>& change) {
  Execution execution = reference_backend()->run(program);
  Literal& result = execution.results.back().front();
  std::vector<Number> values = result.values();
  for (Number& value : values) value = nearest(result.dtype, change(as_double(value)));
  result = Literal::of(result.dtype, result.shape, values);
  return Judge(program)(execution, {}).back();
}

}  // namespace assay::oracles

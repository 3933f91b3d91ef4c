#include "assay/fuzz/finding.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::fuzz {

std::optional<Failure> gravest_failure(const Program& program,
                                       const std::vector<oracles::Judgement>& judgements) {
  std::optional<Failure> fragile;
  for (std::size_t step = 0; step < judgements.size(); ++step) {
    if (!is_finding(judgements[step].verdict)) continue;
    if (judgements[step].verdict != Verdict::fragile)
      return Failure{program, step, judgements[step]};
    if (!fragile) fragile = Failure{program, step, judgements[step]};
  }
  return fragile;
}

std::string Finding::op() const {
  return fmt::format("{}", fmt::join(Traits::of(failure).operators, "+"));
}

std::int64_t Finding::operator_steps() const {
  return std::ranges::count(failure.program.steps, false, &Step::is_derivative);
}

std::int64_t Finding::largest_input() const {
  std::int64_t largest = 0;
  for (const Input& input : failure.program.inputs)
    largest = std::max(largest, input.literal.size());
  return largest;
}

Answer own_answer(const std::string& backend, const Failure& failure) {
  const auto& mismatch = failure.judgement.mismatch;
  return {backend,
          mismatch ? element_text(mismatch->dtype, mismatch->actual) : failure.judgement.reason};
}

Answer answer_of(oracles::Backend& backend, const Failure& failure) {
  const std::string& who = backend.declaration().name;
  const oracles::Execution execution = backend.run(failure.program);
  const std::vector<oracles::Judgement> judgements =
      oracles::Judge(failure.program)(execution, backend.declaration().conventions);
  if (failure.step >= std::min(execution.results.size(), judgements.size())) {
    const oracles::Judgement& last = judgements.back();
    return {who, fmt::format("nothing ({}: {})", name(last.verdict),
                             last.reason.empty() ? "refused" : last.reason)};
  }
  const std::string_view verdict = name(judgements[failure.step].verdict);
  const std::vector<Literal>& results = execution.results[failure.step];
  const auto& mismatch = failure.judgement.mismatch;
  if (mismatch && mismatch->result < results.size() &&
      results[mismatch->result].shape == mismatch->shape) {
    const Literal& result = results[mismatch->result];
    return {who,
            fmt::format("{} ({})", element_text(result.dtype, result.values()[mismatch->element]),
                        verdict)};
  }
  std::vector<std::string> shown;
  for (const Literal& result : results) {
    shown.push_back(type_text(result.dtype, result.shape));
    if (result.size() == 1)
      shown.back() += " = " + element_text(result.dtype, result.values().front());
  }
  return {who, fmt::format("{} ({})", fmt::join(shown, ", "), verdict)};
}

}  // namespace assay::fuzz

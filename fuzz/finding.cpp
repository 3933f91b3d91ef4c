#include "assay/fuzz/finding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/core/notation.hpp"
#include "assay/properties/laws/catalogue.hpp"

namespace assay::fuzz {
namespace {

std::string ruling_text(const oracles::Judgement& judgement) {
  if (judgement.verdict == Verdict::ok) return "the law holds (ok)";
  return fmt::format("{} ({})", judgement.reason, name(judgement.verdict));
}

}  // namespace

Failure Failure::of(properties::SharedCase law_case, oracles::Judgement judgement) {
  Program program = law_case->program() != nullptr ? *law_case->program() : Program{};
  const std::size_t last = std::max<std::size_t>(program.steps.size(), 1) - 1;
  return {std::move(program), last, std::move(judgement), std::move(law_case)};
}

std::string Failure::text() const {
  return law_case ? properties::law_case_text(*law_case) : program_text(program);
}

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

Answer answer_of(const Subject& witness, const Failure& failure) {
  oracles::Backend& backend = *witness.backend;
  const std::string& who = backend.declaration().name;
  if (failure.law_case) return {who, ruling_text(failure.law_case->check(witness))};
  const oracles::Execution execution = backend.run(failure.program);
  const std::vector<oracles::Judgement> judgements =
      oracles::Judge(failure.program)(execution, backend.declaration());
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

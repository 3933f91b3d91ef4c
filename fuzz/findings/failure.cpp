#include "assay/fuzz/findings/failure.hpp"

#include <algorithm>

#include "assay/core/notation.hpp"
#include "assay/oracles/judging/comparison.hpp"
#include "assay/properties/laws/catalogue.hpp"

namespace assay::fuzz {

Failure Failure::of(properties::SharedCase law_case, oracles::Judgement judgement) {
  Program program = law_case->program() != nullptr ? *law_case->program() : Program{};
  const std::size_t last = std::max<std::size_t>(program.steps.size(), 1) - 1;
  return {std::move(program), last, std::move(judgement), std::move(law_case)};
}

double Failure::error() const {
  const auto& at = judgement.mismatch;
  if (!at || !is_inexact(at->dtype)) return 1;
  return std::min(1.0, std::max(1.0, oracles::ulps_between(at->truth, at->actual, at->dtype)) * 2 *
                           float_format(at->dtype).unit_roundoff());
}

std::string Failure::text() const {
  return law_case ? properties::law_case_text(*law_case) : program_text(program);
}

std::optional<Failure> gravest_failure(const Program& program,
                                       const std::vector<oracles::Judgement>& judgements) {
  const auto gravest = std::ranges::max_element(
      judgements, {}, [](const oracles::Judgement& each) { return gravity_of(each.verdict); });
  if (gravest == judgements.end() || !is_finding(gravest->verdict)) return std::nullopt;
  return Failure{program, static_cast<std::size_t>(gravest - judgements.begin()), *gravest};
}

oracles::Judgement check(const properties::LawCase& law_case, const Subject& subject) {
  if (!subject.guard) return law_case.check(subject);
  oracles::Judgement judgement;
  const auto stop = subject.guard([&] { judgement = law_case.check(subject); });
  if (!stop) return judgement;
  return {Verdict::crash, stop->message, {}, {}, {}, stop->kind == oracles::Stop::Kind::hung};
}

}  // namespace assay::fuzz

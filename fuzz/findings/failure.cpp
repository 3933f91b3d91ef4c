#include "assay/fuzz/findings/failure.hpp"

#include <algorithm>

#include "assay/core/notation.hpp"
#include "assay/properties/laws/catalogue.hpp"

namespace assay::fuzz {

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

oracles::Judgement check(const properties::LawCase& law_case, const Subject& subject) {
  if (!subject.guard) return law_case.check(subject);
  oracles::Judgement judgement;
  const auto stop = subject.guard([&] { judgement = law_case.check(subject); });
  if (!stop) return judgement;
  return {Verdict::crash, stop->message, {}, {}, {}, stop->kind == oracles::Stop::Kind::hung};
}

}  // namespace assay::fuzz

#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assay/oracles/judging/judge.hpp"
#include "assay/properties/laws/law.hpp"

namespace assay::fuzz {

using properties::Subject;

/// A step that failed on some back end, or a case that broke a law.
struct Failure {
  /// Under a law whose cases are not programs, it is empty.
  Program program;
  /// Under a law, the last one if there is any.
  std::size_t step;
  oracles::Judgement judgement;
  properties::SharedCase law_case;

  static Failure of(properties::SharedCase law_case, oracles::Judgement judgement);
  bool is_program() const { return !law_case || law_case->program() != nullptr; }
  bool has_step() const { return step < program.steps.size(); }
  /// The worst element's relative error. It is capped near 1, where no digit is right, and it is 1
  /// for a failure that has no size.
  double error() const;
  /// The case, as its file has it.
  std::string text() const;
};

/// Checks a law's case under the subject's guard.
oracles::Judgement check(const properties::LawCase& law_case, const Subject& subject);

/// The first of the gravest failures among a program's judgements.
std::optional<Failure> gravest_failure(const Program& program,
                                       const std::vector<oracles::Judgement>& judgements);

/// What a failure is, apart from its numbers. One defect has one such description once it is
/// shrunk.
struct Traits {
  std::set<std::string> operators;
  std::string mode;
  /// `imprecise` counts as `wrong`.
  Verdict kind;
  /// What the case has beyond a dense f32 tensor of a few ordinary numbers: "16bit", "strided", ...
  std::set<std::string> features;
  /// The law that was broken, if one was.
  std::string law;
  /// For a fragile failure: its excuse is rounding to 16 bits too often, and not the range.
  bool stepwise = false;

  static Traits of(const Failure& failure);
  /// Such as "gelu-vjp-wrong-strided", or "refusal-dim-sum-wrong-dim.range".
  std::string id() const;
  /// Whether both fail in one way. A fragile failure may be a wrong one that has an excuse.
  bool is_kind_of(const Traits& raw) const;
  /// Whether an unshrunk failure could be this defect again.
  bool may_explain(const Traits& raw) const;
};

}  // namespace assay::fuzz

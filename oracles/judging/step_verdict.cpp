#include "assay/oracles/judging/step_verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "assay/oracles/judging/comparison.hpp"
#include "assay/oracles/judging/together.hpp"

namespace assay::oracles {
namespace {

using reference::TrueElement;
using reference::Truth;

Judgement excused(const Mismatch& at, Excuse excuse, std::string_view how) {
  return {.verdict = Verdict::fragile,
          .reason = fmt::format("outside the allowance, as if {}", how),
          .mismatch = at,
          .excuse = excuse};
}

Judgement classify(const Mismatch& at, SecondOpinions& opinions) {
  if (opinions.is_explained_by_overflow(at))
    return excused(at, Excuse::overflow, "an intermediate value had overflowed");
  if (opinions.is_explained_by_underflow(at))
    return excused(at, Excuse::underflow, "values below the normal range had been flushed to zero");
  if (opinions.is_explained_by_rounding_more(at))
    return excused(at, Excuse::rounding, "every primitive had been rounded to the narrowest dtype");
  if (is_half_right(at.truth, at.actual, at.dtype)) {
    return {Verdict::imprecise, "outside the allowance, with half the digits right", at};
  }
  return {Verdict::wrong, "outside the allowance", at};
}

/// Orders failing elements: the graver verdict first, then the further out.
std::pair<int, long double> gravity(const Judgement& judgement) {
  const Mismatch& at = *judgement.mismatch;
  const long double gap = distance(at.truth, at.actual);
  return {-static_cast<int>(judgement.verdict), gap == 0 ? 0 : gap / at.truth.allowance()};
}

void note_accuracy(Judgement& passing, const TrueElement& truth, const Number& actual,
                   DType dtype) {
  if (truth.radius == 0 || truth.slack > 0 || truth.is_unknown()) return;
  const FloatFormat& format = facts_of(dtype).format;
  if (!is_inexact(dtype) || reference::modulus(truth.value) < format.smallest_normal()) return;
  const long double share = distance(truth, actual) / truth.allowance();
  if (share > 1) return;  // An overflow or a NaN that is admitted as such.
  passing.closeness = std::max(passing.closeness, static_cast<double>(share));
  // An ulp is more than u·|x|, so most elements cannot be the worst so far.
  if (share * truth.allowance() >=
      passing.ulps.value_or(0) * reference::modulus(truth.value) * format.unit_roundoff() / 2)
    passing.ulps = std::max(passing.ulps.value_or(0), ulps_between(truth, actual, dtype));
}

Judgement judge_values(const Truth& truth, std::span<const Literal> results,
                       SecondOpinions& opinions) {
  Judgement passing;
  std::optional<Judgement> gravest;
  std::size_t count = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const auto& [dtype, shape, elements] = truth[i];
    const std::vector<Number> actual = results[i].values();
    for (std::size_t k = 0; k < actual.size(); ++k) {
      if (admits(elements[k], actual[k], dtype)) {
        note_accuracy(passing, elements[k], actual[k], dtype);
        continue;
      }
      const Mismatch at{i, k, dtype, shape, nearest_choice(elements[k], actual[k]), actual[k]};
      if (opinions.is_limit(at)) continue;
      ++count;
      Judgement here = classify(at, opinions);
      if (!gravest || gravity(here) > gravity(*gravest)) gravest = std::move(here);
    }
  }
  if (gravest) gravest->mismatch->count = count;
  for (std::size_t i = 0; i < truth.size() && !gravest; ++i)
    gravest = judge_together(i, truth[i], results[i].values(), opinions);
  return gravest.value_or(passing);
}

/// The largest true magnitude, or cotangent or tangent if that is greater.
long double scale_of(const StepContext& context, const Truth& truth) {
  long double scale = 0;
  const auto note = [&](std::complex<long double> z) {
    const long double magnitude = reference::modulus(z);
    if (std::isfinite(magnitude)) scale = std::max(scale, magnitude);
  };
  for (const reference::TrueTensor& tensor : truth) {
    for (const TrueElement& element : tensor.elements) {
      if (!element.is_unknown() || !element.choices.empty()) note(element.value);
    }
  }
  const Step& step = context.program.steps[context.step];
  if (!step.is_derivative()) return scale;
  for (const std::string& direction : step.arguments.back().names()) {
    if (!context.values.contains(direction)) continue;
    for (const Number& value : context.values.at(direction).values()) note(as_complex(value));
  }
  return scale;
}

/// Most elements must be, of the results that round: exact indices say nothing of their values.
/// A step with no elements is decided by its dtype and shape. Adds those that are not to `open`.
bool is_decided(const StepContext& context, const Truth& truth, std::int64_t& open) {
  const long double scale = scale_of(context, truth);
  const bool rounds = std::ranges::any_of(truth, is_inexact, &reference::TrueTensor::dtype);
  std::size_t all = 0, decided = 0;
  for (const reference::TrueTensor& tensor : truth) {
    const auto own = std::ranges::count_if(tensor.elements, [&](const TrueElement& element) {
      return is_decisive(element, scale, tensor.dtype);
    });
    open += std::ssize(tensor.elements) - own;
    if (rounds && !is_inexact(tensor.dtype)) continue;
    all += tensor.elements.size();
    decided += own;
  }
  return all == 0 || 2 * decided > all;
}

/// Why that is not so.
std::string doubt_about(const Truth& truth) {
  const auto has_unknown = [](const reference::TrueTensor& tensor) {
    return std::ranges::any_of(tensor.elements, &TrueElement::is_unknown);
  };
  return std::ranges::any_of(truth, has_unknown)
             ? "too many elements depend on an infinity, a NaN, an overflow or a pole"
             : "too many elements have an allowance that is too wide to tell";
}

}  // namespace

std::optional<Judgement> wrong_form(const Truth& truth, std::span<const Literal> results) {
  if (results.size() != truth.size()) {
    return Judgement{Verdict::wrong,
                     fmt::format("it gave {} results, not {}", results.size(), truth.size())};
  }
  for (std::size_t i = 0; i < truth.size(); ++i) {
    if (results[i].dtype == truth[i].dtype && results[i].shape == truth[i].shape) continue;
    return Judgement{Verdict::wrong, fmt::format("it gave {}, not {}",
                                                 type_text(results[i].dtype, results[i].shape),
                                                 type_text(truth[i].dtype, truth[i].shape))};
  }
  return std::nullopt;
}

Judgement judge_results(const StepContext& context, const Truth& truth,
                        std::span<const Literal> results) {
  SecondOpinions opinions(context);
  Judgement judgement = judge_results(context, truth, results, opinions);
  // The doubles under a truth err by 2^-30 of an allowance. So 128 bits decide what fails or is
  // close.
  if (judgement.took_samples || (!judgement.mismatch && judgement.closeness < 0.999))
    return judgement;
  try {
    const Truth precise =
        reference::evaluate(context.program, context.step, reference::lookup_in(context.values),
                            {.conventions = context.conventions, .is_precise = true});
    return judge_results(context, precise, results, opinions);
  } catch (const reference::Unspecified& gap) {
    return {Verdict::undecided, fmt::format("not modelled: {}", gap.what())};
  }
}

Judgement judge_results(const StepContext& context, const Truth& truth,
                        std::span<const Literal> results, SecondOpinions& opinions) {
  if (auto failure = wrong_form(truth, results)) return *failure;
  Judgement judgement = judge_values(truth, results, opinions);
  if (is_finding(judgement.verdict) || is_decided(context, truth, judgement.open_elements))
    return judgement;
  return {.verdict = Verdict::undecided,
          .reason = doubt_about(truth),
          .open_elements = judgement.open_elements};
}

}  // namespace assay::oracles

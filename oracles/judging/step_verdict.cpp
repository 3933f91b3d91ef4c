#include "assay/oracles/judging/step_verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "assay/oracles/judging/comparison.hpp"

namespace assay::oracles {
namespace {

using reference::Infinities;
using reference::TrueElement;
using reference::Truth;

/// Asks the reference again, under other assumptions, about elements that fell outside.
class SecondOpinions {
 public:
  explicit SecondOpinions(const StepContext& context) : context_(context) {}

  /// At an infinite input the limit is right too. It must be the same however it is approached.
  bool is_limit(const Mismatch& at) {
    if (!is_floating(at.dtype) || is_derivative() || at.truth.moved) return false;
    const TrueElement* rising = ask(at, false, Infinities::huge_and_rising);
    const TrueElement* falling = ask(at, false, Infinities::huge_and_falling);
    if (rising == nullptr || falling == nullptr || rising->is_unknown() || falling->is_unknown())
      return false;
    const Number limit = rising->nearest(at.dtype);
    if (as_double(limit) != as_double(falling->nearest(at.dtype))) return false;
    // The stand-ins' own radii mean nothing, so the limit gets that of a library function.
    TrueElement reached{.value = as_double(limit)};
    if (std::isfinite(as_double(limit))) {
      reached.radius = std::min(
          rising->radius, 8 * float_format(at.dtype).unit_roundoff() * std::abs(reached.value));
    }
    return admits(reached, at.actual, at.dtype);
  }

  bool is_explained_by_rounding_every_primitive(const Mismatch& at) {
    if (is_derivative() ? precisions().size() < 2 : !is_16_bit_float(at.dtype)) return false;
    const TrueElement* stepwise = ask(at, true, Infinities::as_they_are);
    return stepwise != nullptr && admits(*stepwise, at.actual, at.dtype);
  }

  /// A derivative that passes through several dtypes need be no better than its own, if that is the
  /// narrowest: each contribution may be cast to it before they are added up.
  bool is_right_in_its_own_dtype(const Mismatch& at) {
    return is_derivative() && *precisions().begin() == float_format(at.dtype).digits &&
           is_explained_by_rounding_every_primitive(at);
  }

 private:
  /// The digits of the program's inexact tensors.
  std::set<int> precisions() const {
    std::set<int> digits;
    for (const auto& [name, tensor] : context_.values) {
      if (is_inexact(tensor.dtype)) digits.insert(float_format(tensor.dtype).digits);
    }
    return digits;
  }

  bool is_derivative() const { return context_.program.steps[context_.step].is_derivative(); }

  const TrueElement* ask(const Mismatch& at, bool stepwise, Infinities infinities) {
    const auto [answer, is_new] = answers_.try_emplace({stepwise, infinities});
    if (is_new) {
      answer->second = reference::evaluate(context_.program, context_.step,
                                           reference::lookup_in(context_.values),
                                           {context_.conventions, stepwise, infinities});
    }
    const std::vector<TrueElement>& elements = answer->second.at(at.result).elements;
    return at.element < elements.size() ? &elements[at.element] : nullptr;
  }

  const StepContext& context_;
  std::map<std::pair<bool, Infinities>, Truth> answers_;
};

Judgement classify(const Mismatch& at, SecondOpinions& opinions) {
  if (at.truth.strained) {
    return {Verdict::fragile,
            "outside the allowance, where a value on the way leaves the normal range", at};
  }
  if (opinions.is_explained_by_rounding_every_primitive(at)) {
    return {Verdict::fragile,
            "outside the allowance, as if every primitive had been rounded to the narrowest dtype",
            at};
  }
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

void note_accuracy(Judgement& passing, const TrueElement& truth, const Number& actual,
                   DType dtype) {
  if (truth.radius == 0 || truth.slack > 0 || truth.strained || truth.is_unknown()) return;
  const long double share = distance(truth, actual) / truth.allowance();
  if (share > 1) return;  // An overflow or a NaN that is admitted as such.
  passing.closeness = std::max(passing.closeness, static_cast<double>(share));
  passing.ulps = std::max(passing.ulps.value_or(0), ulps_between(truth, actual, dtype));
}

Judgement judge_values(const StepContext& context, const Truth& truth,
                       std::span<const Literal> results) {
  SecondOpinions opinions(context);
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
      const Mismatch at{i, k, dtype, shape, elements[k], actual[k]};
      if (opinions.is_limit(at) || opinions.is_right_in_its_own_dtype(at)) continue;
      ++count;
      Judgement here = classify(at, opinions);
      if (!gravest || gravity(here) > gravity(*gravest)) gravest = std::move(here);
    }
  }
  if (gravest) gravest->mismatch->count = count;
  return gravest.value_or(passing);
}

/// The largest true magnitude, or cotangent or tangent if that is greater.
long double scale_of(const StepContext& context, const Truth& truth) {
  long double scale = 0;
  const auto note = [&](std::complex<long double> z) {
    const long double magnitude = z.imag() == 0 ? std::abs(z.real()) : std::abs(z);
    if (std::isfinite(magnitude)) scale = std::max(scale, magnitude);
  };
  for (const reference::TrueTensor& tensor : truth) {
    for (const TrueElement& element : tensor.elements) {
      if (!element.is_unknown()) note(element.value);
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

/// A step with no elements is decided by its dtype and shape.
bool is_decided(const StepContext& context, const Truth& truth) {
  const long double scale = scale_of(context, truth);
  bool has_elements = false;
  for (const reference::TrueTensor& tensor : truth) {
    for (const TrueElement& element : tensor.elements) {
      if (is_decisive(element, scale, tensor.dtype)) return true;
      has_elements = true;
    }
  }
  return !has_elements;
}

}  // namespace

Judgement judge_results(const StepContext& context, const Truth& truth,
                        std::span<const Literal> results) {
  if (auto failure = wrong_form(truth, results)) return *failure;
  Judgement judgement = judge_values(context, truth, results);
  if (is_finding(judgement.verdict) || is_decided(context, truth)) return judgement;
  return {Verdict::undecided, "no element has an allowance narrow enough to tell"};
}

}  // namespace assay::oracles

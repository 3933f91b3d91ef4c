#include "assay/oracles/judging/together.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include <functional>
#include "assay/oracles/judging/comparison.hpp"
#include "assay/oracles/judging/ensemble.hpp"

namespace assay::oracles {
namespace {

using reference::TrueElement;
using reference::TrueTensor;
using Wide = std::complex<long double>;

/// Samples come in rounds, after each of which the result may pass.
constexpr int samples_in_a_round = 4;

/// The elements that only rounding moves, each true value once. They are measured in their radii,
/// so that none outweighs the others.
class Members {
 public:
  Members(const TrueTensor& truth, const std::vector<Number>& actual) : truth_(truth) {
    const FloatFormat format = float_format(truth.dtype);
    const long double least = 64.0L * format.smallest_normal() * format.unit_roundoff();
    std::vector<std::tuple<double, double, std::size_t>> found;
    for (std::size_t k = 0; k < actual.size(); ++k) {
      const TrueElement& element = truth.elements[k];
      if (element.radius > least && element.slack == 0 && !element.is_unknown() &&
          std::isfinite(distance(element, actual[k])) &&
          std::isfinite(reference::modulus(element.value)))
        found.emplace_back(element.value.real(), element.value.imag(), k);
    }
    std::ranges::sort(found);
    for (std::size_t i = 0; i < found.size(); ++i) {
      const auto& [re, im, place] = found[i];
      if (i == 0 || re != std::get<0>(found[i - 1]) || im != std::get<1>(found[i - 1]))
        places_.push_back(place);
    }
  }

  const std::vector<std::size_t>& places() const { return places_; }

  /// Of `value(k)`, part by part.
  template <class Value>
  std::vector<double> scaled(const Value& value) const {
    std::vector<double> parts;
    for (const std::size_t k : places_) {
      const Wide z = value(k) / truth_.elements[k].radius;
      parts.push_back(static_cast<double>(z.real()));
      if (is_complex(truth_.dtype)) parts.push_back(static_cast<double>(z.imag()));
    }
    return parts;
  }

 private:
  const TrueTensor& truth_;
  std::vector<std::size_t> places_;
};

/// Sampling is dear, so errors of a few roundings, in the dtype or in f32, are let be.
double negligible_error(DType dtype) {
  return (is_16_bit_float(part_dtype(dtype)) ? 2.5 : 16) * float_format(dtype).unit_roundoff();
}

bool is_each_negligible(const TrueTensor& truth, const std::vector<Number>& actual) {
  const double floor = negligible_error(truth.dtype);
  return std::ranges::equal(
      truth.elements, actual, [&](const TrueElement& element, const Number& got) {
        return distance(element, got) <= floor * reference::modulus(element.value);
      });
}

bool is_negligible(const Moments& seen, double size, DType dtype) {
  const double floor = negligible_error(dtype);
  return std::abs(seen.bias) <= floor &&
         (seen.root_mean_square <= floor * size || seen.root_mean_square < 0.1);
}

/// Adds samples until the moments fit or there are enough, and says how they do not fit.
std::vector<std::string> settled_misfits(Ensemble& ensemble, const Moments& seen,
                                         const std::function<bool(int)>& add_sample) {
  std::vector<std::string> misfits;
  do {
    for (int i = 0; i < samples_in_a_round; ++i) {
      if (!add_sample(ensemble.samples())) return {};
    }
    misfits = ensemble.misfits(seen);
  } while (!misfits.empty() && ensemble.samples() < Ensemble::enough_samples);
  return misfits;
}

/// A mean is past a limit only if one of its terms is.
Mismatch element_to_blame(Mismatch at, const TrueTensor& truth, const std::vector<Number>& actual,
                          const Members& members, const Moments& seen, const Moments& limits) {
  const auto share = [&](std::size_t k) {
    const TrueElement& element = truth.elements[k];
    return std::abs(seen.bias) > limits.bias ? limits.bias * std::abs(element.value)
                                             : limits.root_mean_square * element.radius;
  };
  const auto excess = [&](std::size_t k) {
    return (distance(truth.elements[k], actual[k]) - share(k)) / truth.elements[k].radius;
  };
  at.element = std::ranges::max(members.places(), {}, excess);
  at.truth = truth.elements[at.element];
  at.truth.radius = share(at.element) / reference::radii_allowed;
  at.actual = actual[at.element];
  at.count = members.places().size();
  return at;
}

}  // namespace

std::optional<Judgement> judge_together(std::size_t result, const TrueTensor& truth,
                                        const std::vector<Number>& actual,
                                        SecondOpinions& opinions) {
  if (!is_inexact(truth.dtype) || actual.size() < fewest_distinct_elements) return std::nullopt;
  // Errors this small in every element are negligible on the whole too.
  if (is_each_negligible(truth, actual)) return std::nullopt;
  const Members members(truth, actual);
  if (members.places().size() < fewest_distinct_elements) return std::nullopt;
  const auto true_value = [&](std::size_t k) { return truth.elements[k].value; };
  const std::vector<double> values = members.scaled(true_value);
  const Ensemble unsampled(values, float_format(truth.dtype).unit_roundoff());
  const Moments seen = unsampled.moments_of(
      members.scaled([&](std::size_t k) { return Wide(as_complex(actual[k])) - true_value(k); }));
  if (is_negligible(seen, unsampled.moments_of(values).root_mean_square, truth.dtype))
    return std::nullopt;

  const auto misfits_of = [&](Ensemble& ensemble, bool rounds_more) {
    return settled_misfits(ensemble, seen, [&](int number) {
      const reference::Truth& sample = opinions.sample(number, rounds_more);
      if (result >= sample.size() || sample[result].shape != truth.shape) return false;
      ensemble.add_sample(members.scaled(
          [&](std::size_t k) { return sample[result].elements[k].value - true_value(k); }));
      return true;
    });
  };
  Ensemble ensemble = unsampled, coarser = unsampled;
  const std::vector<std::string> misfits = misfits_of(ensemble, false);
  if (misfits.empty()) return std::nullopt;
  const bool is_excused = opinions.can_round_more(truth.dtype) && misfits_of(coarser, true).empty();

  const Mismatch at =
      element_to_blame({.result = result, .dtype = truth.dtype, .shape = truth.shape}, truth,
                       actual, members, seen, ensemble.limits());
  Judgement found{
      is_half_right(at.truth, at.actual, at.dtype) ? Verdict::imprecise : Verdict::wrong,
      fmt::format("{}", fmt::join(misfits, ", and ")), at};
  found.took_samples = true;
  if (!is_excused) return found;
  found.verdict = Verdict::fragile;
  found.excuse = Excuse::rounding;
  found.reason += ", as if every primitive had been rounded to the narrowest dtype";
  return found;
}

}  // namespace assay::oracles

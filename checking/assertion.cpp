#include "assay/checking/assertion.hpp"

#include <algorithm>

#include "assay/checking/hidden_terms.hpp"
#include "assay/checking/precisions.hpp"

namespace assay::checking {
namespace {

/// As in the plain trial of a check, in units of a derivative's size.
constexpr double regrouped_terms = 4;
/// What a number from a few operators may err by. An error within that has no verdict.
constexpr double loose_roundings = 16;

/// Equal elements err alike, so only many different ones can show a bias.
bool is_varied(const Array& truth) {
  const std::vector<double> some = truth.some_numbers(telling_numbers);
  std::set<double> sizes;
  for (const double x : some) sizes.insert(std::isfinite(x) ? std::abs(x) : 0);
  return sizes.size() >= oracles::fewest_distinct_elements;
}

double largest_finite(const Array& array) {
  double most = 0;
  for_each_stretch(array, [&](std::size_t, std::span<const double> values) {
    for (const double x : values) most = std::max(most, std::isfinite(x) ? std::abs(x) : 0);
  });
  return most;
}

}  // namespace

oracles::Arithmetic Assertion::arithmetic() const {
  oracles::Arithmetic known{.working = float_format(DType::f64),
                            .has_sums = has_sums,
                            .has_rounded_factor = has_rounded_factor || precision == "tf32",
                            .has_ordinary_values = is_varied(claim.truth),
                            .has_equal_terms = has_equal_terms};
  for (const Encoding* type : types) {
    if (!type->is_inexact() || type->bytes == 8) continue;
    known.working = float_format(DType::f32);
    if (type->bytes == 2 && type->format.digits < known.narrow.value_or(known.working).digits)
      known.narrow = type->format;
  }
  if (precision.empty()) return known;
  if (!precisions().contains(precision)) {
    std::string names;
    for (const auto& [each, format] : precisions()) names += (names.empty() ? "" : ", ") + each;
    throw std::runtime_error("there is no precision " + precision + ": use " + names);
  }
  known.precision = precisions().at(precision);
  return known;
}

AssertionVerdict judge_assertion(Assertion assertion, const oracles::Sampler& sampler) try {
  oracles::Claim& claim = assertion.claim;
  const double size = oracles::size_of(claim.truth.some_numbers(telling_numbers));
  claim.hidden_terms = claim.is_derivative && assertion.has_sums ? regrouped_terms * size : 0;
  oracles::Comparison comparison({claim}, sampler, assertion.arithmetic());
  AssertionVerdict found{.wrong = comparison.verdict()};
  if (found.wrong)
    std::tie(found.verdict, found.reason) = std::tie(found.wrong->verdict, found.wrong->reason);
  for (const auto& [place, deviation] : comparison.deviations(0)) {
    found.error = deviation.seen;
    found.ulps = deviation.seen / claim.given.type->format.unit_roundoff();
    found.admitted = assertion.rtol + assertion.atol / largest_finite(claim.truth);
  }
  for (const Encoding* type : assertion.loose_types) {
    if (found.wrong && found.wrong->error < loose_roundings * type->format.unit_roundoff())
      throw oracles::Undecided("the reference works out a number outside PyTorch's operators");
  }
  return found;
} catch (const oracles::Undecided& cause) {
  return {Verdict::undecided, cause.what()};
}

}  // namespace assay::checking

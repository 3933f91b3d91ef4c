#include "assay/checking/hidden_terms.hpp"

#include <algorithm>

namespace assay::checking {
namespace {

/// The size of x · dL/dx in the argument where that is largest. A kernel may take one derivative
/// from such products of the others, as linear attention takes that of its gate.
double largest_terms(const Call& call, const Expectation& expected) {
  double most = 0;
  for (const Expected& each : expected.results) {
    if (each.result.key.kind != Key::Kind::gradient) continue;
    const Array& x = call.arguments[each.result.key.index].values;
    std::vector<double> values = x.some_numbers(telling_numbers);
    // The lowest number is a mask.
    std::erase(values, -x.type->format.largest());
    most = std::max(most, oracles::size_of(values) *
                              oracles::size_of(each.truth.some_numbers(telling_numbers)));
  }
  return most;
}

/// How much larger than usual the terms of a result may be.
double growth_of(const Call& call) {
  double all = 1, larger = 1, most = 0;
  for (const double growth : call.growths) {
    all *= growth;
    larger *= growth > 2 ? growth : 1;
    most = std::max(most, growth);
  }
  return larger > 1 ? std::min(larger, most * most) : all;
}

}  // namespace

HiddenTerms::HiddenTerms(const Call& call, const Expectation& expected)
    : usual_terms_(largest_terms(call, expected)) {
  for (const Expected& each : expected.results)
    usual_sizes_[each.result.key] = oracles::size_of(each.truth.some_numbers(telling_numbers));
}

/// Samples of a reference's operators show the terms that it has. A derivative may be regrouped
/// into sums that it has not, and an opaque reference shows no terms at all.
double HiddenTerms::of(const Call& call, const Expectation& expected, const Expected& result,
                       double terms) const {
  const Key& key = result.result.key;
  const double usual = usual_sizes_.contains(key) ? usual_sizes_.at(key) : 0;
  const double growth = growth_of(call),
               own_growth = usual_terms_ > 0 ? terms / usual_terms_ : growth;
  if (expected.is_recorded && !(key.is_derivative() && expected.arithmetic.has_sums)) return 0;
  if (expected.is_recorded) {
    // Where they have cancelled, the errors of a running sum of n of them remain.
    const Shape& shape = result.truth.shape;
    const bool have_cancelled =
        !shape.empty() &&
        4 * oracles::size_of(result.truth.some_numbers(telling_numbers)) < usual * own_growth;
    const double n = have_cancelled ? static_cast<double>(std::ranges::max(shape)) : 1;
    return std::max(4.0, 2 * std::sqrt(n)) * usual * own_growth;
  }
  if (!key.is_derivative()) return usual * std::min(growth, 1.0);
  const auto& [working, narrow] = std::tie(expected.arithmetic.working, expected.arithmetic.narrow);
  const double narrowed = narrow ? narrow->unit_roundoff() / working.unit_roundoff() / 2 : 0;
  return usual * (4 * std::max(growth, own_growth) + narrowed * std::min(growth, 1.0));
}

std::vector<double> HiddenTerms::of(const Call& call, const Expectation& expected) const {
  const double terms = largest_terms(call, expected);
  std::vector<double> sizes;
  sizes.reserve(expected.results.size());
  for (const Expected& each : expected.results) sizes.push_back(of(call, expected, each, terms));
  return sizes;
}

}  // namespace assay::checking

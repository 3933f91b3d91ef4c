#include "assay/reference/scalar/exponentials.hpp"

#include <algorithm>

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/function.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

Scalar softplus_slope(Scalar x, Scalar) { return sigmoid(x); }

/// e^-5000 is 1e-2171, which no product of finite numbers of any dtype brings back into range.
bool vanishes(Scalar x, Scalar shift) {
  if (!is_floating(x.dtype()) || x.ball().is_unknown() || !shift.ball().is_finite()) return false;
  return x.centre() + x.ball().allowance() - shift.centre() < -5000;
}

}  // namespace

Scalar softplus(Scalar x) {
  const Scalar y = x.centre() > 0 ? x + log1p(exp(-x)) : log1p(exp(x));
  return with_rule(y, times<softplus_slope>, {&x, 1});
}

Scalar share(Scalar x, Scalar shift, Width output) {
  if (!vanishes(x, shift)) return exp(allow::rounded_output(x - shift, output));
  const Ball zero(0);
  Tape& tape = x.tape();
  constexpr Rule flat{[](Scalar, std::size_t, Scalar t) { return 0.0 * t; }, true};
  Node& node = tape.record_unrounded(
      x.ball().is_finite() ? with_error(zero, 1, tape.worked(x.dtype())) : zero, x.dtype(), flat,
      {&x, 1});
  node.overflow = Overflow::none;
  return Scalar(&node);
}

std::vector<Scalar> softmax(std::span<const Scalar> line) {
  const Scalar shift = fixed(largest(line));
  std::vector<Scalar> weights;
  for (const Scalar x : line) weights.push_back(share(x, shift));
  Scalar all = sum(weights);
  // A backward pass starts from weights that add up to 1, and forms t - Σ y·t.
  if (all.tape().assumptions().differentiates) {
    all = allow::on_the_way(all, [&] {
      for (Scalar& weight : weights) weight = weight / fixed(all);
      return sum(weights);
    });
  }
  for (Scalar& weight : weights) weight = weight / all;
  return weights;
}

std::vector<Scalar> log_softmax(std::span<const Scalar> line) {
  const Scalar shift = fixed(largest(line));
  Width rough_sum = 0;
  for (const Scalar x : line) rough_sum += std::exp(x.centre() - shift.centre());
  std::vector<Scalar> weights;
  for (const Scalar x : line)
    weights.push_back(share(x, shift, shift.centre() - x.centre() + std::log(rough_sum)));
  const Scalar log_of_all = log(sum(weights));
  std::vector<Scalar> logarithms;
  for (const Scalar x : line) logarithms.push_back((x - shift) - log_of_all);
  return logarithms;
}

}  // namespace assay::reference

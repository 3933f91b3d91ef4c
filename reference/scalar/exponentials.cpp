#include "assay/reference/scalar/exponentials.hpp"

#include <algorithm>

#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/function.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

/// Libraries write s·(1 - s) with s = sigmoid(x) or sigmoid(-x), which cancel on opposite sides.
Scalar softplus_curvature(Scalar x, Scalar s) {
  const Scalar mirrored = sigmoid(-x);
  return 0.5 * (s * (1.0 - s) + mirrored * (1.0 - mirrored));
}

/// Libraries also write exp(x - y), which y's rounding moves by u·y of itself. From y = 40 on, that
/// rounding is e⁻ʸ at most, which is less than u.
Scalar softplus_slope(Scalar x, Scalar y) {
  const Scalar s = sigmoid(x);
  const Width reach = std::min<Width>(y.ball().magnitude(), 40) * s.ball().magnitude();
  return with_rule(widened(s, x.tape().worked(x.dtype()).unit_roundoff * reach),
                   times<softplus_curvature>, {&x, 1});
}

std::vector<Scalar> shifted_exponentials(std::span<const Scalar> line, Scalar shift) {
  std::vector<Scalar> powers;
  for (const Scalar x : line) powers.push_back(exp(as_backward_sees(x) - shift));
  return powers;
}

}  // namespace

Scalar softplus(Scalar x) {
  const Scalar y = x.centre() > 0 ? x + log1p(exp(-x)) : log1p(exp(x));
  return with_rule(y, times<softplus_slope>, {&x, 1});
}

std::vector<Scalar> softmax(std::span<const Scalar> line) {
  std::vector<Scalar> weights = shifted_exponentials(line, fixed(largest(line)));
  const Scalar all = sum(weights);
  for (Scalar& weight : weights) weight = weight / all;
  return weights;
}

std::vector<Scalar> log_softmax(std::span<const Scalar> line) {
  const Scalar shift = fixed(largest(line));
  const Scalar log_of_all = log(sum(shifted_exponentials(line, shift)));
  std::vector<Scalar> logarithms;
  for (const Scalar x : line) logarithms.push_back((x - shift) - log_of_all);
  return logarithms;
}

}  // namespace assay::reference

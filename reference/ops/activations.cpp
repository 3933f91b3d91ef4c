#include "assay/reference/array/axes.hpp"
#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

Scalar relu(Scalar x) { return maximum(x, x.constant(0)); }

Scalar erf_gelu(Scalar x) { return (0.5 * x) * (1.0 + erf(sqrt(Real(0.5)) * x)); }

Scalar tanh_gelu(Scalar x) {
  const Real cubic = Real(44715) / Real(1e6);
  return (0.5 * x) * (1.0 + tanh(sqrt(2.0 / pi()) * (x + cubic * (x * x * x))));
}

Results gelu(const Call& call) {
  return unary(Dtypes::floating, call.choice("approximate") == "tanh" ? tanh_gelu : erf_gelu)(call);
}

/// exp(xᵢ - m) / Σⱼ exp(xⱼ - m), with m the largest x.
std::vector<Scalar> softmax_line(Scalars line) {
  const Scalar shift = fixed(largest(line));
  std::vector<Scalar> weights;
  for (const Scalar x : line) weights.push_back(exp(as_backward_sees(x) - shift));
  const Scalar all = sum(weights);
  for (Scalar& weight : weights) weight = weight / all;
  return weights;
}

Array softmax(const Call& call) {
  const Array x = cast_or_keep(call.input(), call.dtype_or(call.input().dtype));
  require_dtype(x.dtype, Dtypes::floating);
  const std::int64_t axis = axis_of(call.integer("dim"), x.rank());
  return map_lines(x, axis, softmax_line);
}

}  // namespace

std::vector<Definition> activation_operators() {
  return {{"relu", unary(Dtypes::real_numeric, relu)}, {"gelu", gelu}, {"softmax", softmax}};
}

}  // namespace assay::reference

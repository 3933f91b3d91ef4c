#include "assay/engine/ops/reductions/axes.hpp"

#include "assay/engine/kernels/fold.hpp"
#include "assay/engine/ops/shape.hpp"

namespace assay::engine {
namespace {

Tensor row_sums(const Rows& rows, DType result) {
  const auto step = [](auto total, const auto& block) { return total + block.sum(); };
  if (is_complex(result)) return fold(rows, result, Complex{}, step);
  if (is_floating(result)) return fold(rows, result, 0.0, step);
  return fold(rows, result, std::uint64_t{0}, step);
}

}  // namespace

Tensor finished(const Tensor& y, const AxisSet& axes, bool keepdim) {
  if (keepdim) return y;
  Shape shape;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!axes[axis]) shape.push_back(y.shape()[axis]);
  }
  return reshape(y, shape);
}

std::int64_t reduced_count(const Tensor& x, const AxisSet& axes) { return Rows(x, axes).length; }

Tensor summed(const Tensor& x, const AxisSet& axes, DType result) {
  return record(row_sums({x, axes}, result), {x},
                linear_rule([=](const Tensor& t) { return summed(t, axes, result); },
                            [shape = x.shape()](const Tensor& g) { return expand(g, shape); }));
}

Rule reduction_rule(const AxisSet& axes, Partial partial) {
  Rule rule = elementwise_rule({std::move(partial)});
  rule.forward = [axes, terms = rule.forward](const Saved& s, std::size_t input, const Tensor& t) {
    return summed(terms(s, input, t), axes, s.output.dtype());
  };
  return rule;
}

}  // namespace assay::engine

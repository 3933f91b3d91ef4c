#include "assay/engine/ops/reductions/axes.hpp"

#include "assay/engine/kernels/fold.hpp"
#include "assay/engine/ops/shape.hpp"

namespace assay::engine {

Tensor finished(const Tensor& y, const AxisSet& axes, bool keepdim) {
  if (keepdim) return y;
  Shape shape;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!axes[axis]) shape.push_back(y.shape()[axis]);
  }
  return reshape(y, shape);
}

std::int64_t reduced_count(const Tensor& x, const AxisSet& axes) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) count *= axes[axis] ? x.shape()[axis] : 1;
  return count;
}

Tensor summed(const Tensor& x, const AxisSet& axes, DType result) {
  Tensor y = folded(x, axes, Fold::sum, result);
  if (!x.is_traced()) return y;
  return record(y, {x},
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

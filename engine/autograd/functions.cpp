#include "assay/engine/autograd/functions.hpp"

#include <algorithm>
#include <unordered_set>

#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/error.hpp"

namespace assay::engine {
namespace {

/// Whether the history of `y` starts anywhere but at `own`.
bool has_other_source(const Tensor& y, const Tensors& own) {
  std::unordered_set<const Node*> starts, seen{nullptr};
  for (const Tensor& tensor : own) starts.insert(tensor.node());
  for (std::vector pending{y.node()}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    if (!starts.contains(node) && std::ranges::none_of(node->inputs, &Tensor::is_traced))
      return true;
    for (const Tensor& input : node->inputs) pending.push_back(input.node());
  }
  return false;
}

/// One call of a function on freshly traced arguments.
struct Trace {
  Trace(const TensorsFunction& f, Tensors arguments)
      : x(all_traced(std::move(arguments))), y(f(x)), is_inner(has_other_source(y, x)) {}

  static Tensors all_traced(Tensors tensors) {
    for (Tensor& tensor : tensors) tensor = traced(tensor);
    return tensors;
  }

  Tensor value() const { return is_inner ? y : y.detached(); }
  Recording recording(const Tensors& seeds) const {
    return is_inner || std::ranges::any_of(seeds, &Tensor::is_traced) ? Recording::on
                                                                      : Recording::off;
  }
  Tensors reverse(const Tensor& g) const { return pull_back({y}, x, {g}, recording({g})); }
  Tensor forward(const Tensors& t) const { return push_forward({y}, x, t, recording(t)).front(); }

  Tensors x;
  Tensor y;
  bool is_inner;
};

TensorsFunction of_one(const TensorFunction& f) {
  return [&f](const Tensors& x) { return f(x.front()); };
}

ValueAndDerivative only(const ValueAndGradients& result) {
  return {result.value, result.gradients.front()};
}

/// Like `x`, with a 1 at one position in row-major order.
Tensor basis_element(const Tensor& x, std::int64_t position) {
  return reshape(to(eq(arange(x.size()), position), x.dtype()), x.shape());
}

}  // namespace

ValueAndGradients value_and_grad(const TensorsFunction& f, const Tensors& x) {
  const Trace trace(f, x);
  const Tensor& y = trace.y;
  Call{"grad", {x.begin(), x.end()}}.require(
      y.size() == 1 && is_floating(y.dtype()),
      "the function must give one real floating number, not " + type_text(y.dtype(), y.shape()));
  return {trace.value(), trace.reverse(ones_like(y))};
}

ValueAndGradients vjp(const TensorsFunction& f, const Tensors& x, const Tensor& g) {
  const Trace trace(f, x);
  return {trace.value(), trace.reverse(g)};
}

ValueAndDerivative jvp(const TensorsFunction& f, const Tensors& x, const Tensors& t) {
  const Trace trace(f, x);
  return {trace.value(), trace.forward(t)};
}

ValueAndDerivative value_and_grad(const TensorFunction& f, const Tensor& x) {
  return only(value_and_grad(of_one(f), Tensors{x}));
}

Tensor grad(const TensorFunction& f, const Tensor& x) { return value_and_grad(f, x).derivative; }

Tensors grad(const TensorsFunction& f, const Tensors& x) { return value_and_grad(f, x).gradients; }

ValueAndDerivative vjp(const TensorFunction& f, const Tensor& x, const Tensor& g) {
  return only(vjp(of_one(f), Tensors{x}, g));
}

ValueAndDerivative jvp(const TensorFunction& f, const Tensor& x, const Tensor& t) {
  return jvp(of_one(f), Tensors{x}, Tensors{t});
}

Tensor jacobian(const TensorFunction& f, const Tensor& x) {
  const Trace trace(of_one(f), {x});
  const Tensor& y = trace.y;
  Call{"jacobian", {x}}.require(is_floating(x.dtype()) && is_floating(y.dtype()),
                                "the argument and the result must be real and floating");
  const DType dtype = promote(x.dtype(), y.dtype());
  Shape shape = y.shape();
  shape.insert(shape.end(), x.shape().begin(), x.shape().end());
  if (element_count(shape) == 0) return zeros(shape, dtype);

  // One walk gives a row or a column, so the fewer of those are taken.
  const bool by_rows = y.size() <= x.size();
  Tensors lines;
  for (std::int64_t i = 0; i < std::min(x.size(), y.size()); ++i) {
    const Tensor line =
        by_rows ? trace.reverse(basis_element(y, i)).front() : trace.forward({basis_element(x, i)});
    lines.push_back(reshape(line, {-1}));
  }
  return reshape(to(stack(lines, by_rows ? 0 : 1), dtype), shape);
}

Tensor hvp(const TensorFunction& f, const Tensor& x, const Tensor& v) {
  return jvp([&f](const Tensor& at) { return grad(f, at); }, x, v).derivative;
}

}  // namespace assay::engine

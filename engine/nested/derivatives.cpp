#include "assay/engine/nested/derivatives.hpp"

#include <algorithm>
#include <unordered_set>

#include "assay/engine/autograd/walk.hpp"
#include "assay/engine/ops/creation.hpp"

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

}  // namespace

Nested to_ad(const Nested& value) {
  Tensors kept = value.tensors();
  std::erase_if(kept, [](const Tensor& tensor) { return !is_inexact(tensor.dtype()); });
  return {ad(value.kind()), std::move(kept)};
}

Nested to_ad(const Kind& kind, const Nested& value) {
  KindCall{"to_ad", {kind, value.kind()}}.require(kind == value.kind(),
                                                  "the value must have that full kind");
  return to_ad(value);
}

Nested from_ad(const Kind& kind, const Nested& derivative) {
  const KindCall call{"from_ad", {kind, derivative.kind()}};
  call.require(kind.is_full(), "the kind must give every run-time size");
  if (derivative.kind() != ad(kind)) call.refuse("the derivative must be " + to_string(ad(kind)));
  Tensors tensors;
  auto kept = derivative.tensors().begin();
  for (const auto& [dtype, shape] : tensor_types(kind))
    tensors.push_back(is_inexact(dtype) ? *kept++ : zeros(shape, dtype));
  return {kind, std::move(tensors)};
}

NestedGradient nested_value_and_grad(const std::function<Tensor(const Nested&)>& f,
                                     const Nested& x) {
  Tensors tensors = x.tensors();
  for (Tensor& tensor : tensors) tensor = traced(tensor);
  const Nested argument(x.kind(), std::move(tensors));
  const Tensor y = f(argument);
  if (y.size() != 1 || !is_floating(y.dtype())) {
    KindCall{"grad", {x.kind()}}.refuse("the function must give one real floating number, not " +
                                        type_text(y.dtype(), y.shape()));
  }
  const Nested sources = to_ad(argument);
  const bool is_inner = has_other_source(y, sources.tensors());
  const Recording recording = is_inner ? Recording::on : Recording::off;
  return {is_inner ? y : y.detached(),
          {sources.kind(), pull_back({y}, sources.tensors(), {ones_like(y)}, recording)}};
}

}  // namespace assay::engine

#include "assay/engine/nested/derivatives.hpp"

#include "assay/engine/autograd/functions.hpp"
#include "assay/engine/ops/creation.hpp"

namespace assay::engine {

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
  const Nested sources = to_ad(x);
  const auto of_sources = [&](const Tensors& inexact) {
    Tensors tensors = x.tensors();
    auto next = inexact.begin();
    for (Tensor& tensor : tensors) {
      if (is_inexact(tensor.dtype())) tensor = *next++;
    }
    return f({x.kind(), std::move(tensors)});
  };
  auto [value, gradients] = value_and_grad(TensorsFunction(of_sources), sources.tensors());
  return {value, {sources.kind(), std::move(gradients)}};
}

}  // namespace assay::engine

#include "assay/engine/nested/elements.hpp"

#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/error.hpp"

namespace assay::engine {
namespace {

Nested leaf_under(Layer layer, const Tensor& x) {
  return {Kind::array(std::move(layer), Kind::scalar(x.dtype())), {x}};
}

/// Tensor `which` of every element, as one tensor.
Tensor stacked(const std::vector<Nested>& elements, std::size_t which, const TensorType& type) {
  if (elements.empty()) return zeros(type.shape, type.dtype);
  std::vector<Tensor> rows;
  rows.reserve(elements.size());
  for (const Nested& element : elements) rows.push_back(element.tensors()[which]);
  return reshape(stack(rows), type.shape);
}

}  // namespace

Nested scalar_leaf(const Tensor& x) {
  Call{"scalar_leaf", {x}}.require(x.rank() == 0, "it needs rank 0");
  return {Kind::scalar(x.dtype()), {x}};
}

Nested unit_leaf() { return {Kind::unit(), {}}; }

Nested ranked_leaf(const Tensor& x) { return leaf_under(Layer::of(Flavour::ranked, x.shape()), x); }

Nested shaped_leaf(const Tensor& x) { return leaf_under(Layer::of(Flavour::shaped, x.shape()), x); }

Nested mixed_leaf(const Tensor& x, const std::vector<bool>& is_fixed) {
  Call{"mixed_leaf", {x}}.require(is_fixed.size() == x.rank(), "it needs one flag for each axis");
  Layer layer = Layer::of(Flavour::mixed, x.shape());
  for (std::size_t axis = 0; axis < x.rank(); ++axis) layer.axes[axis].is_fixed = is_fixed[axis];
  return leaf_under(std::move(layer), x);
}

Nested array_of(const Kind& kind, const std::vector<Nested>& elements) {
  const KindCall call{"array_of", {kind}};
  call.require(kind.is_array() && kind.is_full(), "it needs the full kind of an array");
  const std::int64_t count = element_count(kind.layer().sizes());
  if (std::ssize(elements) != count) {
    call.refuse("the number of elements must be " + std::to_string(count) + ", not " +
                std::to_string(elements.size()));
  }
  for (const Nested& element : elements) {
    if (element.kind() != kind.element()) call.refuse("an element is " + to_string(element.kind()));
  }
  std::vector<Tensor> tensors;
  for (const TensorType& type : tensor_types(kind))
    tensors.push_back(stacked(elements, tensors.size(), type));
  return {kind, std::move(tensors)};
}

Nested array_of(Flavour flavour, const std::vector<Nested>& elements) {
  KindCall{"array_of"}.require(!elements.empty(), "an empty array needs its full kind");
  const Layer layer = Layer::of(flavour, {std::ssize(elements)});
  return array_of(Kind::array(layer, elements.front().kind()), elements);
}

Nested element_at(const Nested& array, const Shape& indices) {
  const KindCall call{"element_at", {array.kind()}};
  call.require(array.kind().is_array(), "it needs an array");
  const Shape sizes = array.kind().layer().sizes();
  call.require(indices.size() == sizes.size(), "it needs one index for each axis of the layer");
  std::vector<Tensor> tensors = array.tensors();
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (indices[axis] < -sizes[axis] || indices[axis] >= sizes[axis])
      call.refuse(shape_text(indices) + " is out of range");
    for (Tensor& tensor : tensors) tensor = select(tensor, 0, indices[axis]);
  }
  return {array.kind().element(), std::move(tensors)};
}

}  // namespace assay::engine

#pragma once

// Concrete values converted to another representation, such as a tape or an expression.

#include "assay/engine/nested/nested.hpp"

namespace assay::engine {

/// A representation whose values have the type `Value`.
template <class Value>
class Target {
 public:
  virtual ~Target() = default;

  /// From a concrete scalar, and from a concrete shaped leaf. Either may be of `unit`.
  virtual Value scalar(const Nested& concrete) = 0;
  virtual Value shaped(const Nested& concrete) = 0;
  /// From one of the target's own shaped leaves.
  virtual Value ranked_from(const Value& shaped) = 0;
  virtual Value mixed_from(const Layer& layer, const Value& shaped) = 0;

  virtual Value nest(const Value& value, const LayerSplit& split) = 0;
  virtual Value zip(const Value& first, const Value& second) = 0;
  virtual Value pair(const Value& first, const Value& second) = 0;
};

template <class Value>
Value convert_leaf(Target<Value>& target, const Kind& kind, const std::vector<Tensor>& tensors) {
  if (kind.is_scalar()) return target.scalar({kind, tensors});
  const Layer& layer = kind.layer();
  const Kind as_shaped = Kind::array(Layer::of(Flavour::shaped, layer.sizes()), kind.element());
  Value shaped = target.shaped({as_shaped, tensors});
  if (layer.flavour == Flavour::shaped) return shaped;
  return layer.flavour == Flavour::ranked ? target.ranked_from(shaped)
                                          : target.mixed_from(layer, shaped);
}

/// Unwinds `value`, converts its leaves from left to right, and winds them in the target. Each
/// leaf causes one call of `scalar` or `shaped`.
template <class Value>
Value convert(Target<Value>& target, const Nested& value) {
  const std::vector<Kind> leaves = leaves_of(value.kind());
  auto leaf = leaves.begin();
  auto tensor = value.tensors().begin();
  return wind_with(target, value.kind(), [&] {
    std::vector<Tensor> own;
    if (leaf->dtype()) own.push_back(*tensor++);
    return convert_leaf(target, *leaf++, own);
  });
}

/// A target that has a handle for each tensor, and keeps the structure beside the handles. Taking
/// a value apart shares them, and so computes nothing twice.
template <class Handle>
class HandleTarget : public Target<NestedOf<Handle>> {
 public:
  using Value = NestedOf<Handle>;

  Value scalar(const Nested& concrete) override { return adopted(concrete); }
  Value shaped(const Nested& concrete) override { return adopted(concrete); }
  Value ranked_from(const Value& shaped) override {
    return under(Layer::of(Flavour::ranked, shaped.kind().layer().sizes()), shaped);
  }
  Value mixed_from(const Layer& layer, const Value& shaped) override {
    return under(layer, shaped);
  }

  Value nest(const Value& value, const LayerSplit& split) override {
    return engine::nest(value, split);
  }
  Value zip(const Value& first, const Value& second) override { return engine::zip(first, second); }
  Value pair(const Value& first, const Value& second) override { return pair_of(first, second); }

 private:
  virtual Handle adopt(const Tensor& tensor) = 0;

  Value adopted(const Nested& concrete) {
    std::vector<Handle> handles;
    handles.reserve(concrete.tensors().size());
    for (const Tensor& tensor : concrete.tensors()) handles.push_back(adopt(tensor));
    return {concrete.kind(), std::move(handles)};
  }

  static Value under(const Layer& layer, const Value& shaped) {
    return {reflavoured(shaped.kind(), layer), shaped.tensors()};
  }
};

}  // namespace assay::engine

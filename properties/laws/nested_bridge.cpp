#include "assay/properties/laws/nested_bridge.hpp"

#include <algorithm>

#include "assay/engine/nested/elements.hpp"

namespace assay::properties {
namespace {

template <class To, class From>
To same_flavour(From flavour) {
  if (flavour == From::mixed) return To::mixed;
  return flavour == From::ranked ? To::ranked : To::shaped;
}

template <class To, class From>
To same_layer(const From& layer) {
  To copy{same_flavour<decltype(To::flavour)>(layer.flavour)};
  for (const auto& [size, is_fixed] : layer.axes) copy.axes.push_back({size, is_fixed});
  return copy;
}

Shape indices_of(std::int64_t position, Shape sizes) {
  for (auto size = sizes.rbegin(); size != sizes.rend(); ++size)
    position /= std::exchange(*size, position % *size);
  return sizes;
}

}  // namespace

engine::Kind to_engine(const nested::Kind& kind) {
  using engine::Kind;
  if (kind.is_scalar()) return kind.dtype ? Kind::scalar(*kind.dtype) : Kind::unit();
  if (kind.is_pair()) return Kind::pair(to_engine(kind.parts[0]), to_engine(kind.parts[1]));
  return Kind::array(same_layer<engine::Layer>(kind.layer), to_engine(kind.parts[0]));
}

engine::Nested to_engine(const nested::Value& value) {
  std::vector<engine::Nested> parts;
  parts.reserve(value.parts.size());
  for (const nested::Value& part : value.parts) parts.push_back(to_engine(part));
  if (value.kind.is_pair()) return pair_of(parts[0], parts[1]);
  if (value.kind.is_array()) return array_of(to_engine(value.kind), parts);
  if (!value.kind.dtype) return engine::unit_leaf();
  const auto write = [&](std::byte* target) { std::ranges::copy(value.bits, target); };
  return scalar_leaf(engine::Tensor::written(*value.kind.dtype, {}, write));
}

engine::LayerSplit to_engine(const nested::Split& split) {
  return {split.outer_rank, same_flavour<engine::Flavour>(split.outer),
          same_flavour<engine::Flavour>(split.inner)};
}

nested::Kind from_engine(const engine::Kind& kind) {
  if (kind.is_scalar()) return {kind.dtype()};
  if (kind.is_pair()) return pair_kind(from_engine(kind.first()), from_engine(kind.second()));
  return array_kind(same_layer<nested::Layer>(kind.layer()), from_engine(kind.element()));
}

nested::Value from_engine(const engine::Nested& value) {
  const engine::Kind& kind = value.kind();
  nested::Value plain{from_engine(kind)};
  if (kind.is_pair()) {
    plain.parts.push_back(from_engine(value.first()));
    plain.parts.push_back(from_engine(value.second()));
  } else if (kind.is_array()) {
    const Shape sizes = kind.layer().sizes();
    for (std::int64_t i = 0; i < element_count(sizes); ++i)
      plain.parts.push_back(from_engine(element_at(value, indices_of(i, sizes))));
  } else if (kind.dtype()) {
    const std::byte* number = value.tensors().front().data();
    plain.bits.assign(number, number + byte_size(*kind.dtype()));
  }
  return plain;
}

}  // namespace assay::properties

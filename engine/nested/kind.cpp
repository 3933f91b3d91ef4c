#include "assay/engine/nested/kind.hpp"

#include <algorithm>

#include "assay/engine/tensor/error.hpp"

namespace assay::engine {
namespace {

/// So many elements of the widest dtype can still be addressed.
constexpr std::int64_t max_capacity = INT64_MAX / byte_size(DType::c128);

/// Empty if the axis suits the flavour.
std::string_view fault_of(Flavour flavour, const Axis& axis) {
  if (axis.size.value_or(0) < 0) return "a size is negative";
  if (axis.is_fixed && !axis.size) return "a fixed size cannot be unknown";
  if (flavour == Flavour::shaped && !axis.is_fixed) return "a shaped layer fixes every size";
  if (flavour == Flavour::ranked && axis.is_fixed)
    return "a ranked layer fixes no size, so write its sizes with ~";
  return {};
}

bool is_known(const Axis& axis) { return axis.size.has_value(); }

std::string axis_text(const Axis& axis) {
  if (!axis.size) return "_";
  return (axis.is_fixed ? "" : "~") + std::to_string(*axis.size);
}

}  // namespace

Layer Layer::of(Flavour flavour, const Shape& sizes) {
  Layer layer{flavour};
  for (const std::int64_t size : sizes) layer.axes.push_back({size, flavour == Flavour::shaped});
  return layer;
}

Shape Layer::sizes() const {
  Shape shape;
  for (const Axis& axis : axes) {
    if (!axis.size) throw Error("the sizes of " + to_string(*this) + " are not known");
    shape.push_back(*axis.size);
  }
  return shape;
}

struct Kind::Parts {
  std::optional<DType> dtype;
  Layer layer;
  /// None for a scalar, one for an array and two for a pair.
  std::vector<Kind> children;

  std::size_t depth = 0;
  std::size_t tensor_count = 0;
  /// The most elements in one leaf, if empty axes had size 1.
  std::int64_t capacity = 1;
  bool is_full = true;
};

Kind::Kind(Parts parts) {
  for (const Kind& child : parts.children) {
    const Parts& below = *child.parts_;
    const std::size_t levels = std::max<std::size_t>(parts.layer.axes.size(), 1);
    parts.depth = std::max(parts.depth, below.depth + levels);
    parts.tensor_count += below.tensor_count;
    parts.capacity = std::max(parts.capacity, below.capacity);
    parts.is_full = parts.is_full && below.is_full;
  }
  if (parts.depth > max_depth)
    throw Error("a kind may nest " + std::to_string(max_depth) + " axes and pairs deep, no more");
  for (const Axis& axis : parts.layer.axes) {
    const std::int64_t size = std::max<std::int64_t>(axis.size.value_or(1), 1);
    if (size > max_capacity / parts.capacity)
      throw Error(to_string(parts.layer) + ": the number of elements overflows");
    parts.capacity *= size;
    parts.is_full = parts.is_full && is_known(axis);
  }
  parts_ = std::make_shared<const Parts>(std::move(parts));
}

Kind Kind::scalar(DType dtype) { return Kind({.dtype = dtype, .tensor_count = 1}); }

Kind Kind::unit() { return Kind(Parts{}); }

Kind Kind::array(Layer layer, Kind element) {
  for (const Axis& axis : layer.axes) {
    const std::string_view fault = fault_of(layer.flavour, axis);
    if (!fault.empty()) throw Error(to_string(layer) + ": " + std::string(fault));
  }
  return Kind({.layer = std::move(layer), .children = {std::move(element)}});
}

Kind Kind::pair(Kind first, Kind second) {
  return Kind({.children = {std::move(first), std::move(second)}});
}

bool Kind::is_scalar() const { return parts_->children.empty(); }
bool Kind::is_array() const { return parts_->children.size() == 1; }
bool Kind::is_pair() const { return parts_->children.size() == 2; }
bool Kind::is_leaf() const { return is_scalar() || (is_array() && element().is_scalar()); }
bool Kind::is_full() const { return parts_->is_full; }
std::size_t Kind::tensor_count() const { return parts_->tensor_count; }

std::optional<DType> Kind::dtype() const {
  if (!is_leaf()) KindCall{"dtype", {*this}}.refuse("it is not a leaf");
  return is_scalar() ? parts_->dtype : element().dtype();
}

const Layer& Kind::layer() const {
  if (!is_array()) KindCall{"layer", {*this}}.refuse("it is not an array");
  return parts_->layer;
}

const Kind& Kind::element() const {
  if (!is_array()) KindCall{"element", {*this}}.refuse("it is not an array");
  return parts_->children[0];
}

const Kind& Kind::first() const {
  if (!is_pair()) KindCall{"first", {*this}}.refuse("it is not a pair");
  return parts_->children[0];
}

const Kind& Kind::second() const {
  if (!is_pair()) KindCall{"second", {*this}}.refuse("it is not a pair");
  return parts_->children[1];
}

bool Kind::operator==(const Kind& other) const {
  const Parts &a = *parts_, &b = *other.parts_;
  return &a == &b || (a.dtype == b.dtype && a.layer == b.layer && a.children == b.children);
}

std::string to_string(const Layer& layer) {
  if (layer.flavour == Flavour::ranked && std::ranges::none_of(layer.axes, is_known))
    return "R" + std::to_string(layer.axes.size());
  std::string axes;
  for (const Axis& axis : layer.axes) axes += (axes.empty() ? "" : ",") + axis_text(axis);
  return "RSX"[static_cast<int>(layer.flavour)] + ("[" + axes + "]");
}

std::string to_string(const Kind& kind) {
  if (kind.is_pair()) return "(" + to_string(kind.first()) + ", " + to_string(kind.second()) + ")";
  if (kind.is_array()) return to_string(kind.layer()) + "(" + to_string(kind.element()) + ")";
  return kind.dtype() ? std::string(name(*kind.dtype())) : "unit";
}

void KindCall::refuse(std::string_view cause) const {
  std::string list;
  for (const Kind& kind : kinds) list += (list.empty() ? "" : ", ") + to_string(kind);
  throw Error(std::string(name) + "(" + list + "): " + std::string(cause));
}

}  // namespace assay::engine

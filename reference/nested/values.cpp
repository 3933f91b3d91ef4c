#include "assay/reference/nested/values.hpp"

namespace assay::reference::nested {
namespace {

std::string contents_text(const Value& value);

/// The list along `axis` of an array, from element `next` on.
std::string list_text(const Value& array, std::size_t axis, std::size_t& next) {
  const std::vector<Axis>& axes = array.kind.layer.axes;
  if (axis == axes.size()) return contents_text(array.parts.at(next++));
  std::string text;
  for (std::int64_t i = 0; i < axes[axis].size; ++i)
    text += (i > 0 ? "," : "") + list_text(array, axis + 1, next);
  return "[" + text + "]";
}

std::string contents_text(const Value& value) {
  if (value.kind.is_scalar())
    return value.kind.dtype ? element_text(*value.kind.dtype, value.number()) : "u";
  if (value.kind.is_pair())
    return "(" + contents_text(value.parts[0]) + "," + contents_text(value.parts[1]) + ")";
  std::size_t next = 0;
  return list_text(value, 0, next);
}

}  // namespace

Value scalar_value(const Kind& scalar, const Number& number) {
  if (!scalar.dtype) return {scalar};
  Value value{scalar, std::vector<std::byte>(byte_size(*scalar.dtype))};
  encode(*scalar.dtype, number, value.bits.data());
  return value;
}

Value pair_value(const Value& first, const Value& second) {
  return {pair_kind(first.kind, second.kind), {}, {first, second}};
}

Value tabulate(const Kind& kind, const std::function<Value(const Kind&)>& make) {
  if (kind.is_scalar()) return make(kind);
  Value value{kind};
  const std::int64_t count = kind.is_pair() ? 2 : kind.layer.count();
  for (std::int64_t i = 0; i < count; ++i)
    value.parts.push_back(tabulate(kind.parts[kind.is_pair() ? i : 0], make));
  return value;
}

Value zeros(const Kind& kind) {
  return tabulate(kind, [](const Kind& scalar) { return scalar_value(scalar, 0.0); });
}

std::vector<Value> scalars_of(const Value& value) {
  if (value.kind.is_scalar()) return {value};
  std::vector<Value> scalars;
  for (const Value& part : value.parts) {
    for (Value& scalar : scalars_of(part)) scalars.push_back(std::move(scalar));
  }
  return scalars;
}

std::string value_text(const Value& value) {
  return kind_text(value.kind) + " = " + contents_text(value);
}

}  // namespace assay::reference::nested

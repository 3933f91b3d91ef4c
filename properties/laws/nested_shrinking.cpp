// No step makes an axis empty or a layer of rank 0, so a shrunk case has those only if it needs
// them.

#include <algorithm>

#include "assay/properties/laws/nested_cases.hpp"

namespace assay::properties {
namespace {

using nested::Kind;
using nested::Layer;
using nested::Value;

/// Takes every value of one kind to a value of one simpler kind.
using Edit = std::function<Value(const Value&)>;

/// Keeps `length` positions of one axis, from `start` on.
Value narrowed(const Value& array, std::size_t axis, std::int64_t start, std::int64_t length) {
  const std::vector<nested::Axis>& axes = array.kind.layer.axes;
  std::int64_t stride = 1;
  for (std::size_t later = axis + 1; later < axes.size(); ++later) stride *= *axes[later].size;
  Value narrow{array.kind};
  narrow.kind.layer.axes[axis].size = length;
  for (std::int64_t i = 0; i < std::ssize(array.parts); ++i) {
    const std::int64_t index = i / stride % *axes[axis].size;
    if (index >= start && index < start + length) narrow.parts.push_back(array.parts[i]);
  }
  return narrow;
}

/// Keeps the elements, and makes up zeros if there were none.
Edit under(const Layer& layer) {
  return [layer](Value array) {
    array.kind.layer = layer;
    array.parts.resize(layer.count(), zeros(array.kind.parts[0]));
    return array;
  };
}

void add_axis_edits(const Layer& layer, std::size_t axis, std::vector<Edit>& edits) {
  const std::int64_t size = *layer.axes[axis].size;
  Layer changed = layer;
  if (size == 0) {
    changed.axes[axis].size = 1;
    edits.push_back(under(changed));
  } else if (size > 1) {
    for (const std::int64_t start : {0, 1})
      edits.emplace_back(
          [=](const Value& array) { return narrowed(array, axis, start, size - 1); });
  } else if (layer.axes.size() > 1) {
    changed.axes.erase(changed.axes.begin() + static_cast<std::ptrdiff_t>(axis));
    edits.push_back(under(changed));
  }
}

void add_layer_edits(const Layer& layer, std::vector<Edit>& edits) {
  for (std::size_t axis = 0; axis < layer.axes.size(); ++axis) add_axis_edits(layer, axis, edits);
  if (layer.axes.empty())
    edits.push_back(under({layer.flavour, {{1, layer.flavour == nested::Flavour::shaped}}}));
  Layer shaped{nested::Flavour::shaped, layer.axes};
  for (nested::Axis& axis : shaped.axes) axis.is_fixed = true;
  if (shaped != layer) edits.push_back(under(shaped));
}

/// One side of a pair, or the first or the last element of an array.
Edit part_alone(bool is_last) {
  return [is_last](const Value& whole) {
    if (whole.parts.empty()) return zeros(whole.kind.parts[0]);
    return is_last ? whole.parts.back() : whole.parts.front();
  };
}

/// `edit` of one side of a pair, or of every element of an array.
Edit inside(std::size_t part, const Edit& edit) {
  return [=](Value whole) {
    for (std::size_t i = 0; i < whole.parts.size(); ++i) {
      if (whole.kind.is_array() || i == part) whole.parts[i] = edit(whole.parts[i]);
    }
    whole.kind.parts[part] = edit(zeros(whole.kind.parts[part])).kind;
    return whole;
  };
}

Value in_f32(const Value& scalar) {
  return nested::scalar_value({DType::f32}, scalar.kind.dtype ? scalar.number() : 0.0);
}

std::vector<Edit> edits_of(const Kind& kind) {
  if (kind.is_scalar()) return std::vector<Edit>(kind.dtype == DType::f32 ? 0 : 1, in_f32);
  std::vector<Edit> edits{part_alone(false), part_alone(true)};
  if (kind.is_array()) add_layer_edits(kind.layer, edits);
  for (std::size_t part = 0; part < kind.parts.size(); ++part) {
    for (const Edit& edit : edits_of(kind.parts[part])) edits.push_back(inside(part, edit));
  }
  return edits;
}

Value with_scalar(const Value& value, std::size_t position, const Value& replacement) {
  std::vector<Value> scalars = scalars_of(value);
  scalars[position] = replacement;
  auto next = scalars.begin();
  return tabulate(value.kind, [&](const Kind&) { return *next++; });
}

void add_simpler_numbers(const Value& value, std::vector<Value>& simpler) {
  const std::vector<Value> scalars = scalars_of(value);
  for (std::size_t i = 0; i < scalars.size(); ++i) {
    for (const double number : {0.0, 1.0}) {
      const Value plain = scalar_value(scalars[i].kind, number);
      if (plain == scalars[i]) break;
      simpler.push_back(with_scalar(value, i, plain));
    }
  }
}

bool is_full(const Kind& kind) {
  return std::ranges::count(kind.layer.axes, nested::Axis{}) == 0 &&
         std::ranges::all_of(kind.parts, is_full);
}

}  // namespace

std::vector<Value> simpler_values(const Value& value) {
  std::vector<Value> simpler;
  for (const Edit& edit : edits_of(value.kind)) simpler.push_back(edit(value));
  add_simpler_numbers(value, simpler);
  return simpler;
}

std::vector<Kind> simpler_kinds(const Kind& kind) {
  if (!is_full(kind)) return {};
  std::vector<Kind> simpler;
  for (const Edit& edit : edits_of(kind)) simpler.push_back(edit(zeros(kind)).kind);
  return simpler;
}

}  // namespace assay::properties

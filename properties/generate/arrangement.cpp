#include "assay/properties/generate/arrangement.hpp"

#include <algorithm>

namespace assay::properties {

Arrangement Arrangement::dense(std::size_t rank) {
  Arrangement arrangement;
  for (std::size_t axis = rank; axis-- > 0;) arrangement.axes.push_back({axis});
  return arrangement;
}

Arrangement Arrangement::of(const Literal& literal) {
  const Shape& strides = literal.layout.strides;
  Arrangement arrangement = dense(strides.size());
  arrangement.offset = literal.layout.offset;
  std::ranges::stable_sort(arrangement.axes, {}, [&](const Axis& entry) {
    return std::pair(strides[entry.axis], literal.shape[entry.axis] > 1);
  });
  std::int64_t room = 1;
  for (auto& [axis, step, padding] : arrangement.axes) {
    step = strides[axis] / room;
    padding = strides[axis] % room;
    room = std::max(room, strides[axis] * literal.shape[axis]);
  }
  return arrangement;
}

Layout Arrangement::layout(const Shape& shape) const {
  Layout layout{Shape(shape.size()), offset};
  std::int64_t room = 1;
  for (const auto& [axis, step, padding] : axes) {
    layout.strides[axis] = step * room + padding;
    room = std::max(room, layout.strides[axis] * shape[axis]);
  }
  return layout;
}

Arrangement Arrangement::without(std::size_t axis) const {
  Arrangement rest{{}, offset};
  for (Axis entry : axes) {
    if (entry.axis == axis) continue;
    if (entry.axis > axis) --entry.axis;
    rest.axes.push_back(entry);
  }
  return rest;
}

}  // namespace assay::properties

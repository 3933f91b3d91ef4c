#include "assay/reference/array/broadcast.hpp"

namespace assay::reference {

Shape broadcast_shape(const Shape& a, const Shape& b) {
  Shape joint = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    std::int64_t& size = joint[joint.size() - back];
    const std::int64_t other = shorter[shorter.size() - back];
    if (size == 1) size = other;
    if (other != size && other != 1) {
      throw Invalid("broadcast",
                    fmt::format("shapes {} and {} do not broadcast", shape_text(a), shape_text(b)));
    }
  }
  return joint;
}

Array broadcast_to(const Array& x, const Shape& shape) {
  if (x.shape == shape) return x;
  require(broadcast_shape(x.shape, shape) == shape, "broadcast",
          "shape {} does not broadcast to {}", shape_text(x.shape), shape_text(shape));
  const std::size_t added = shape.size() - x.shape.size();
  Index from(x.shape.size());
  return tabulate(x, shape, [&](const Index& at) {
    for (std::size_t axis = 0; axis < from.size(); ++axis)
      from[axis] = x.shape[axis] == 1 ? 0 : at[added + axis];
    return x(from);
  });
}

Array zip(const std::vector<Array>& operands, DType dtype,
          const std::function<Scalar(Scalars)>& f) {
  Array result{operands.front().tape, dtype};
  for (const Array& operand : operands) result.shape = broadcast_shape(result.shape, operand.shape);
  std::vector<Array> full;
  full.reserve(operands.size());
  for (const Array& operand : operands) full.push_back(broadcast_to(operand, result.shape));
  std::vector<Scalar> lined_up(full.size());
  for (std::size_t position = 0; position < full.front().elements.size(); ++position) {
    for (std::size_t i = 0; i < full.size(); ++i) lined_up[i] = full[i].elements[position];
    result.elements.push_back(f(lined_up));
  }
  return result;
}

}  // namespace assay::reference

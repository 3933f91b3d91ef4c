// Python's subscripts, read and written.

#include <fmt/format.h>

#include <algorithm>

#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/indexing/places.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/shape/windows.hpp"
#include "assay/engine/tensor/tabulate.hpp"

namespace assay::engine {
namespace {

std::size_t axes_consumed(const Index::Item& item) {
  if (const auto* tensor = std::get_if<Tensor>(&item)) {
    return tensor->dtype() == DType::boolean ? tensor->rank() : 1;
  }
  return std::holds_alternative<std::int64_t>(item) || std::holds_alternative<Slice>(item) ? 1 : 0;
}

/// For each axis, the coordinates of the true elements, in row-major order.
std::vector<Tensor> true_coordinates(const Tensor& mask) {
  const Tensor dense = contiguous(mask);
  const std::span flags(dense.data(), dense.size());
  const std::int64_t count = std::ranges::count(flags, std::byte{1});
  const Shape strides = dense_strides(mask.shape());
  std::vector<Tensor> coordinates;
  for (std::size_t axis = 0; axis < mask.rank(); ++axis) {
    auto next = flags.begin();
    coordinates.push_back(tabulate_positions(count, [&](std::int64_t) {
      next = std::find(next, flags.end(), std::byte{1});
      return (next++ - flags.begin()) / strides[axis] % mask.shape()[axis];
    }));
  }
  return coordinates;
}

/// Applies the items that give views, and then gathers by the index tensors all at once.
class Subscript {
 public:
  Subscript(const Call& call, Tensor x, const Index& index) : call_(call), view_(std::move(x)) {
    std::size_t consumed = 0, ellipses = 0;
    for (const Index::Item& item : index.items()) {
      consumed += axes_consumed(item);
      ellipses += std::holds_alternative<Ellipsis>(item) ? 1 : 0;
    }
    call.require(ellipses <= 1, "an index can have only one ellipsis");
    if (consumed > view_.rank()) {
      call.refuse(fmt::format("the index covers {} axes, of {}", consumed, view_.rank()));
    }
    spare_axes_ = view_.rank() - consumed;
    for (const Index::Item& item : index.items()) {
      std::visit([this](const auto& each) { this->apply(each); }, item);
    }
  }

  Tensor result() const { return gathers_.empty() ? view_ : read_at(view_, places()); }

 private:
  struct Gather {
    std::size_t axis;
    Tensor positions;
  };

  void apply(Ellipsis) { axis_ += spare_axes_; }
  void apply(None) { view_ = unsqueeze(view_, static_cast<std::int64_t>(axis_++)); }
  void apply(std::int64_t position) { view_ = selected(call_, view_, axis_, position); }

  void apply(bool kept) {
    gathers_.push_back({axis_, numbered({kept ? 1 : 0})});
    apply(new_axis);
  }

  void apply(const Slice& slice) {
    const std::int64_t size = view_.shape()[axis_], step = slice.step.value_or(1);
    call_.require(step > 0, "the step of a slice must be positive");
    const auto clamped = [size](std::int64_t bound) {
      return std::clamp<std::int64_t>(bound < 0 ? bound + size : bound, 0, size);
    };
    const std::int64_t start = clamped(slice.start.value_or(0));
    const std::int64_t stop = clamped(slice.stop.value_or(size));
    view_ = sliced(view_, axis_++, start, start < stop ? (stop - start - 1) / step + 1 : 0, step);
  }

  void apply(const Tensor& index) {
    if (index.dtype() == DType::boolean) return apply_mask(index);
    require_positions_dtype(call_, index);
    if (index.rank() == 0) return apply(first_element<std::int64_t>(index));
    gathers_.push_back({axis_++, index});
  }

  void apply_mask(const Tensor& mask) {
    if (mask.rank() == 0) return apply(first_element<std::int64_t>(mask) != 0);
    const auto covered = std::span(view_.shape()).subspan(axis_, mask.rank());
    if (!std::ranges::equal(covered, mask.shape())) {
      call_.refuse(fmt::format("a mask of shape {} covers axes of shape {}",
                               shape_text(mask.shape()),
                               shape_text({covered.begin(), covered.end()})));
    }
    for (const Tensor& positions : true_coordinates(mask)) gathers_.push_back({axis_++, positions});
  }

  /// The index tensors' common shape takes their place if they are adjacent, or else goes first.
  Places places() const {
    Shape common, shape = view_.shape();
    for (auto gather = gathers_.rbegin(); gather != gathers_.rend(); ++gather) {
      common = broadcast_shapes(call_, common, gather->positions.shape());
      shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(gather->axis));
    }
    const bool adjacent = gathers_.back().axis - gathers_.front().axis + 1 == gathers_.size();
    const auto first = static_cast<std::ptrdiff_t>(adjacent ? gathers_.front().axis : 0);
    const std::size_t trailing = shape.size() - first;
    shape.insert(shape.begin() + first, common.begin(), common.end());

    Places places = Places::corner(shape);
    std::vector<Tensor>& coordinates = places.coordinates;
    coordinates.erase(coordinates.begin() + first,
                      coordinates.begin() + first + std::ssize(common));
    for (const auto& [axis, positions] : gathers_) {
      const std::int64_t size = view_.shape()[axis];
      // As in PyTorch, positions that select nothing go unchecked, unless their axis is empty.
      if (places.is_empty() && (size > 0 || std::ranges::count(common, 0) > 0)) continue;
      Shape aligned = positions.shape();
      aligned.resize(aligned.size() + trailing, 1);
      const Tensor valid = checked_positions(call_, positions, size, Negatives::wrapped);
      coordinates.insert(coordinates.begin() + static_cast<std::ptrdiff_t>(axis),
                         reshape(valid, aligned));
    }
    return places;
  }

  const Call& call_;
  Tensor view_;
  std::size_t axis_ = 0;
  std::size_t spare_axes_ = 0;
  std::vector<Gather> gathers_;
};

Call call_with(std::string_view name, const Tensor& x, const Index& index) {
  Call call{name, {x}};
  for (const Index::Item& item : index.items()) {
    if (const auto* tensor = std::get_if<Tensor>(&item)) call.operands.emplace_back(*tensor);
  }
  return call;
}

/// `value` without the leading axes of size 1 that it has beyond `rank`.
Tensor trimmed(const Tensor& value, std::size_t rank) {
  Shape shape = value.shape();
  while (shape.size() > rank && shape.front() == 1) shape.erase(shape.begin());
  return reshape(value, shape);
}

/// The row-major positions in `x` of the elements of x[index].
Places targets(const Call& call, const Tensor& x, const Index& index) {
  return Places::listed(Subscript(call, numbered(x.shape()), index).result());
}

void require_storable(const Call& call, const Tensor& value, DType dtype, const Shape& shape) {
  call.require(value.dtype() == dtype, "the value must have the input's dtype");
  const auto fits = [](std::int64_t size, std::int64_t room) { return size == 1 || size == room; };
  if (value.rank() > shape.size() ||
      !std::equal(value.shape().rbegin(), value.shape().rend(), shape.rbegin(), fits)) {
    call.refuse("the value does not broadcast to the indexed shape " + shape_text(shape));
  }
}

}  // namespace

Tensor Tensor::operator[](const Index& index) const { return subscript(*this, index); }

Tensor subscript(const Tensor& x, const Index& index) {
  return Subscript(call_with("subscript", x, index), x, index).result();
}

Tensor assign(const Tensor& x, const Index& index, const Operand& value) {
  Call call = call_with("assign", x, index);
  call.operands.push_back(value);
  // PyTorch lets a number overflow to infinity in 16 bits only.
  require_fits(call, value, is_16_bit_float(x.dtype()) ? DType::f64 : x.dtype());
  const Places places = targets(call, x, index);
  const Tensor source = value.is_number()
                            ? to(value.tensor(), x.dtype())
                            : to(trimmed(value.tensor(), places.shape.size()), x.dtype());
  require_storable(call, source, x.dtype(), places.shape);
  return reshape(write_at(flatten(x), places, source), x.shape());
}

Tensor index_put(const Tensor& x, const std::vector<Tensor>& indices, const Tensor& values,
                 bool accumulate) {
  const Index index(std::vector<Index::Item>(indices.begin(), indices.end()));
  Call call = call_with("index_put", x, index);
  call.operands.emplace_back(values);
  call.require(!indices.empty() && indices.size() <= x.rank(),
               "it takes at least one index, and at most one for each axis");
  const Places places = targets(call, x, index);
  require_storable(call, values, x.dtype(), places.shape);
  return reshape((accumulate ? add_at : write_at)(flatten(x), places, values), x.shape());
}

}  // namespace assay::engine

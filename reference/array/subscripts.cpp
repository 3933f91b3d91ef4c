#include "assay/reference/array/subscripts.hpp"

#include <algorithm>
#include <map>

#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/views.hpp"

namespace assay::reference {
namespace {

/// The index array of each axis that has one.
using Gathers = std::map<std::int64_t, Array>;

std::int64_t axes_taken(const Subscript& subscript) {
  const Array* index = std::get_if<Array>(&subscript);
  if (index == nullptr) return std::holds_alternative<Slice>(subscript) ? 1 : 0;
  if (index->dtype == DType::u8) throw NotModelled("a u8 index, which PyTorch reads as a mask");
  require(
      index->dtype == DType::boolean || index->dtype == DType::i64 || index->dtype == DType::i32,
      "index.dtype", "{} is no index", index->type());
  return index->dtype == DType::boolean ? index->rank() : 1;
}

/// Returns how many axes an ellipsis stands for.
std::int64_t check(const Array& x, const std::vector<Subscript>& subscripts) {
  std::int64_t taken = 0, ellipses = 0, flags = 0, arrays = 0;
  for (const Subscript& subscript : subscripts) {
    taken += axes_taken(subscript);
    ellipses += std::holds_alternative<Ellipsis>(subscript) ? 1 : 0;
    if (const Array* index = std::get_if<Array>(&subscript)) {
      flags += index->rank() == 0 && index->dtype == DType::boolean ? 1 : 0;
      arrays += index->rank() > 0 ? 1 : 0;
    }
  }
  require(taken <= x.rank(), "index.count", "the index takes {} axes, which {} does not have",
          taken, x.type());
  if (ellipses > 1) throw NotModelled("two ellipses");
  if (flags > 0 && flags + arrays > 1)
    throw NotModelled("true or false beside another index array");
  return x.rank() - taken;
}

Array apply(const Array& x, std::int64_t axis, const Slice& slice) {
  const std::int64_t size = x.shape[axis], step = slice.step.value_or(1);
  require(step > 0, "index.step", "the step is {}, but must be positive", step);
  const auto bound = [&](std::int64_t i) {
    return std::clamp<std::int64_t>(i < 0 ? i + size : i, 0, size);
  };
  const std::int64_t start = bound(slice.start.value_or(0)),
                     stop = bound(slice.stop.value_or(size));
  return sliced(x, axis, start, stop > start ? (stop - start - 1) / step + 1 : 0, step);
}

/// A mask is the coordinates of its true elements, one array for each of its axes.
void add_mask(Gathers& gathers, const Array& x, std::int64_t axis, const Array& mask) {
  require(std::equal(mask.shape.begin(), mask.shape.end(), x.shape.begin() + axis), "index.mask",
          "mask {} does not match {} from axis {} on", mask.type(), x.type(), axis);
  for (std::int64_t k = 0; k < mask.rank(); ++k) {
    Array coordinates{x.tape, DType::i64};
    for_each_index(mask.shape, [&](const Index& at) {
      if (mask(at).centre() != 0)
        coordinates.elements.push_back(coordinates.constant(Real::integer(at[k])));
    });
    coordinates.shape = {std::ssize(coordinates.elements)};
    gathers[axis + k] = coordinates;
  }
}

/// The arrays' common shape takes their place if they are neighbours, and goes first if not.
Array gathered(const Array& x, Gathers gathers) {
  Shape common, shape;
  for (const auto& [axis, index] : gathers) common = broadcast_shape(common, index.shape);
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!gathers.contains(axis)) shape.push_back(x.shape[axis]);
  }
  const std::int64_t first = gathers.begin()->first;
  const std::int64_t place = gathers.rbegin()->first - first + 1 == std::ssize(gathers) ? first : 0;
  shape.insert(shape.begin() + place, common.begin(), common.end());
  for (auto& [axis, index] : gathers) {
    const auto strays = [size = x.shape[axis]](Scalar i) {
      return i.centre() >= size || i.centre() < -size;
    };
    if (element_count(shape) == 0 && std::ranges::any_of(index.elements, strays))
      throw NotModelled("a stray index that is never read");
    index = broadcast_to(index, common);
  }
  return tabulate(x, shape, [&](Index at) {
    const Index within(at.begin() + place, at.begin() + place + std::ssize(common));
    at.erase(at.begin() + place, at.begin() + place + std::ssize(common));
    for (const auto& [axis, index] : gathers) {
      at.insert(at.begin() + axis,
                position_in(index(within).integer(), x.shape[axis], Negatives::wrap));
    }
    return x(at);
  });
}

}  // namespace

Array subscripted(const Array& x, const std::vector<Subscript>& subscripts) {
  const std::int64_t skipped = check(x, subscripts);
  Array y = x;
  Gathers gathers;
  std::int64_t axis = 0;
  for (const Subscript& subscript : subscripts) {
    const Array* index = std::get_if<Array>(&subscript);
    if (std::holds_alternative<Ellipsis>(subscript)) {
      axis += skipped;
    } else if (const Slice* slice = std::get_if<Slice>(&subscript)) {
      y = apply(y, axis++, *slice);
    } else if (index == nullptr || (index->dtype == DType::boolean && index->rank() == 0)) {
      y = sliced(unsqueezed(y, axis), axis, 0,
                 index == nullptr ? 1 : index->elements.front().integer());
      ++axis;
    } else if (index->dtype == DType::boolean) {
      add_mask(gathers, y, axis, *index);
      axis += index->rank();
    } else if (index->rank() == 0) {
      y = selected(y, axis, index->elements.front().integer());
    } else {
      gathers[axis++] = *index;
    }
  }
  return gathers.empty() ? y : gathered(y, gathers);
}

}  // namespace assay::reference

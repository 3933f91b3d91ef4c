#include <algorithm>

#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/ops/families.hpp"

namespace assay::reference {
namespace {

Array reshape(const Call& call) {
  Array x = call.input();
  Shape shape = call.integers("shape");
  const Width count = static_cast<Width>(x.elements.size());
  const std::string cause = fmt::format("{} cannot take the shape {}", x.type(), shape_text(shape));
  Width given = 1;
  for (const std::int64_t size : shape) {
    require(size >= -1, "reshape.size", "{}", cause);
    if (size != -1) given *= size;
  }
  const auto open = std::ranges::count(shape, -1);
  const bool fits =
      open == 0 ? given == count : open == 1 && given > 0 && std::fmod(count, given) == 0;
  require(fits, "reshape.count", "{}", cause);
  if (open == 1) *std::ranges::find(shape, -1) = static_cast<std::int64_t>(count / given);
  x.shape = shape;
  return x;
}

Array transpose(const Call& call) {
  Array x = call.input();
  const std::int64_t a = axis_of(call.integer("dim0"), x.rank());
  const std::int64_t b = axis_of(call.integer("dim1"), x.rank());
  if (a == b) return x;
  Shape shape = x.shape;
  std::swap(shape[a], shape[b]);
  return tabulate(x, shape, [&](Index at) {
    std::swap(at[a], at[b]);
    return x(at);
  });
}

Array expand(const Call& call) {
  const Array x = call.input();
  Shape shape = call.integers("size");
  const std::int64_t added = std::ssize(shape) - x.rank();
  require(added >= 0, "expand.rank", "{} has more axes than {}", x.type(), shape_text(shape));
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == -1 && axis >= added) shape[axis] = x.shape[axis - added];
    require(shape[axis] >= 0, "expand.size", "axis {} cannot have size {}", axis, shape[axis]);
  }
  return broadcast_to(x, shape);
}

}  // namespace

std::vector<Definition> shape_operators() {
  return {{"reshape", reshape}, {"transpose", transpose}, {"expand", expand}};
}

}  // namespace assay::reference

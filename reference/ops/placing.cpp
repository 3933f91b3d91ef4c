// Operators that put elements in, or take them from, places that a view or some counts give.

#include <algorithm>

#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/array/subscripts.hpp"
#include "assay/reference/array/views.hpp"
#include "assay/reference/array/writes.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"

namespace assay::reference {
namespace {

using View = Array (*)(const Call&, const Array&);

/// The input, with `src` in the place of a view of it.
Formula into(View view) {
  return [=](const Call& call) {
    const Array x = call.input(), positions = view(call, positions_of(x));
    const Array src = tensor_like(call, "src", x);
    require(src.shape == positions.shape, "index.shape", "src is {}, but must have shape {}",
            src.type(), shape_text(positions.shape));
    return written(x, positions, src, overwrite);
  };
}

Array slice_view(const Call& call, const Array& x) {
  const auto bound = [&](const char* name) {
    return call.has(name) ? std::optional(call.integer(name)) : std::nullopt;
  };
  std::vector<Subscript> items(real_axis_of(call.integer("dim"), x), Slice{});
  items.emplace_back(Slice{bound("start"), bound("end"), bound("step")});
  return subscripted(x, items);
}

/// The formula of a view whose parameters have the same names.
Array view_by(std::string_view op, const Call& call, const Array& x) {
  Call of_positions = call;
  of_positions.named = [&](const std::string&) -> const Array& { return x; };
  return (*find_formula(op))(of_positions).front();
}

/// The true places of the mask take the elements of the source, both in row-major order.
Array masked_scatter(const Call& call) {
  const Array given = call.array("mask"), source = call.array("source");
  if (given.dtype != DType::boolean) throw NotModelled("a mask that is not boolean");
  Array y = broadcast_to(call.input(), broadcast_shape(call.input().shape, given.shape));
  require_same_dtype(y, source);
  const Array mask = broadcast_to(given, y.shape);
  std::size_t used = 0;
  for (std::size_t i = 0; i < y.elements.size(); ++i) {
    if (mask.elements[i].centre() == 0) continue;
    require(used < source.elements.size(), "index.shape", "the source {} is too short",
            source.type());
    y.elements[i] = source.elements[used++];
  }
  return y;
}

Array flattened_without_dim(const Call& call, Array x) {
  if (!call.has("dim")) x.shape = {std::ssize(x.elements)};
  return x;
}

std::int64_t axis_or_first(const Call& call, const Array& x) {
  if (x.rank() == 0) throw NotModelled("a dim of rank 0");
  return call.has("dim") ? axis_of(call.integer("dim"), x.rank()) : 0;
}

/// A gather, in which the other axes broadcast.
Array take_along_dim(const Call& call) {
  Array x = flattened_without_dim(call, call.input());
  const Array given = flattened_without_dim(call, call.array("indices"));
  if (given.dtype != DType::i64) throw NotModelled("indices that are not i64");
  require(x.rank() == given.rank(), "index.shape", "{} and {} differ in rank", x.type(),
          given.type());
  const std::int64_t axis = axis_or_first(call, x), size = x.shape[axis];
  Shape shape = x.shape;
  shape[axis] = given.shape[axis];
  const Array indices = broadcast_to(given, broadcast_shape(shape, given.shape));
  return tabulate(x, indices.shape, [&](Index at) {
    const std::int64_t index = indices(at).integer();
    if (index < 0 || index >= size) throw NotModelled("an index outside the axis, which some wrap");
    for (std::int64_t a = 0; a < x.rank(); ++a) at[a] = a == axis ? index : at[a] % x.shape[a];
    return x(at);
  });
}

Array repeat_interleave(const Call& call) {
  const Array x = flattened_without_dim(call, call.input()), given = call.array("repeats");
  const std::int64_t axis = axis_or_first(call, x);
  if ((given.dtype != DType::i64 && given.dtype != DType::i32) || x.shape[axis] == 0)
    throw NotModelled("repeats that are no indices, or of an empty axis");
  Shape chosen, shape = x.shape;
  std::int64_t place = 0;
  for (const Scalar count : broadcast_to(given, {x.shape[axis]}).elements) {
    require(count.centre() >= 0, "repeat.count", "a count is negative");
    if (count.centre() + static_cast<Width>(chosen.size()) > (1 << 24))
      throw NotModelled("vast repeats");
    chosen.insert(chosen.end(), count.integer(), place++);
  }
  shape[axis] = std::ssize(chosen);
  return tabulate(x, shape, [&](Index at) {
    at[axis] = chosen[at[axis]];
    return x(at);
  });
}

/// One row for each element that is not zero, with its index.
Array nonzero(const Call& call) {
  const Array x = call.input();
  Array y{x.tape, DType::i64, {0, x.rank()}};
  for_each_index(x.shape, [&](const Index& at) {
    if (x(at).ball().may_be_zero() && !call.tape.assumptions().differentiates)
      throw NotModelled("whether a subnormal that may be flushed is zero");
    if (x(at).ball().is_zero()) return;
    ++y.shape[0];
    for (const std::int64_t i : at) y.elements.push_back(y.constant(Real::integer(i)));
  });
  return y;
}

Array one_hot(const Call& call) {
  const Array x = call.input();
  if (x.dtype != DType::i64) throw NotModelled("classes that are not i64");
  Width classes = call.integer("num_classes");
  for (const Scalar each : x.elements) {
    if (call.integer("num_classes") == -1) classes = std::max(classes, each.centre() + 1);
  }
  if (classes < 1 || classes > (1 << 20)) throw NotModelled("no classes, or a vast number");
  Shape shape = x.shape;
  shape.push_back(static_cast<std::int64_t>(classes));
  return tabulate(x, shape, [&](const Index& at) {
    const std::int64_t own = position_in(x(at).integer(), shape.back(), Negatives::refused);
    return x.constant(own == at.back() ? 1 : 0);
  });
}

}  // namespace

std::vector<Definition> placing_operators() {
  return {{"slice_scatter", into(slice_view)},
          {"select_scatter",
           into([](const Call& call, const Array& x) { return view_by("select", call, x); })},
          {"diagonal_scatter",
           into([](const Call& call, const Array& x) { return view_by("diagonal", call, x); })},
          {"masked_scatter", masked_scatter},
          {"take_along_dim", take_along_dim},
          {"repeat_interleave", repeat_interleave},
          {"nonzero", nonzero},
          {"one_hot", one_hot}};
}

}  // namespace assay::reference

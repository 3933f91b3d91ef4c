// Reading and writing along one axis, through a tensor of indices.

#include <algorithm>

#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/views.hpp"
#include "assay/reference/array/writes.hpp"
#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

Array index_of(const Call& call) {
  Array index = call.array("index");
  if (index.dtype == DType::i64 || index.dtype == DType::i32) return index;
  if (index.elements.empty()) throw NotModelled("an empty index of another dtype");
  throw Invalid("index.dtype", fmt::format("{} is no index", index.type()));
}

/// The index has the rank of `x`, and is no larger on any axis but `free_axis`.
void require_within(const Array& index, const Array& x, std::int64_t free_axis) {
  bool fits = index.rank() == x.rank();
  for (std::int64_t axis = 0; fits && axis < x.rank(); ++axis)
    fits = axis == free_axis || index.shape[axis] <= x.shape[axis];
  if (!fits && index.elements.empty()) throw NotModelled("an empty index of another shape");
  require(fits, "index.shape", "index {} does not lie within {}", index.type(), x.type());
}

/// y[i, j, k] = x[i, index[i, j, k], k], for axis 1.
Array gather_from(const Array& given, const Call& call) {
  const Array x = at_least_1d(given), index = at_least_1d(index_of(call));
  const std::int64_t axis = axis_of(call.integer("dim"), x.rank());
  require_within(index, x, axis);
  return tabulate(x, index.shape, [&](Index at) {
    at[axis] = position_in(index(at).integer(), x.shape[axis], Negatives::refused);
    return x(at);
  });
}

Array gather(const Call& call) {
  Array y = gather_from(call.input(), call);
  y.shape = call.array("index").shape;
  return y;
}

Array scatter_with(const Call& call, const Merge& merge) {
  const Array x = call.input(), given = call.array("src");
  const Array positions = gather_from(positions_of(x), call);
  if (given.is_number)
    return written(
        x, positions,
        broadcast_to({x.tape, x.dtype, {}, {fill_value(given, x.dtype)}}, positions.shape), merge);
  const Array src = at_least_1d(given);
  require_same_dtype(x, src);
  require_within(positions, src, -1);
  if (call.tape.assumptions().differentiates && given.shape != call.array("index").shape) {
    throw NotModelled("the derivative of a scatter whose src and index differ in shape");
  }
  return written(x, positions, src, merge);
}

/// The mean of integers is floored.
Scalar mean_of(Scalars group) {
  const Scalar all = sum(group);
  const Real count = Real::integer(std::ssize(group));
  if (is_inexact(all.dtype())) return all / count;
  if (count.approximate() > integer_range(all.dtype()).highest)
    throw NotModelled("a count that does not fit the dtype");
  return all.constant(Real::of(mpfr_rint_floor, all.ball().re / count));
}

Array scatter_reduce(const Call& call) {
  const Array x = call.input();
  const std::string_view how = call.choice("reduce");
  require_dtype(x.dtype, how == "mean"                    ? Dtypes::numeric
                         : how == "amax" || how == "amin" ? Dtypes::ordered
                                                          : Dtypes::any);
  const Array y = scatter_with(call, [&](Scalar old, Scalars sent) {
    Line group(sent.begin(), sent.end());
    if (call.flag("include_self")) group.insert(group.begin(), old);
    if (how == "sum" || how == "mean") return how == "sum" ? sum(group) : mean_of(group);
    if (how == "prod") return product(x, group);
    return how == "amax" ? largest(group) : smallest(group);
  });
  // An element that nothing is sent to is the mean or the product of itself, which is arithmetic
  // too.
  if (how == "prod" && call.tape.assumptions().differentiates)
    return map(y, [&](Scalar each) { return product(x, {&each, 1}); });
  return how == "mean" && is_inexact(x.dtype) ? map(y, [](Scalar each) { return 1.0 * each; }) : y;
}

/// y[i, j, k] = x[i, index[j], k], for axis 1. Rank 0 counts as one element of rank 1.
Array select_from(const Array& given, const Call& call, Negatives negatives) {
  const Array x = at_least_1d(given), index = call.array("index");
  require(
      index.dtype == DType::i64 || (index.dtype == DType::i32 && negatives == Negatives::refused),
      "index.dtype", "{} is no index", index.type());
  require(index.rank() <= 1, "index.shape", "index {} has more than one axis", index.type());
  const std::int64_t axis = axis_of(call.integer("dim"), x.rank());
  if (x.elements.empty() && std::ranges::any_of(index.elements, [&](Scalar i) {
        return i.centre() < 0 || i.centre() >= x.shape[axis];
      })) {
    throw NotModelled("a stray index that is never read");
  }
  Shape chosen, shape = x.shape;
  for (const Scalar i : index.elements)
    chosen.push_back(position_in(i.integer(), x.shape[axis], negatives));
  shape[axis] = std::ssize(chosen);
  return tabulate(x, shape, [&](Index at) {
    at[axis] = chosen[at[axis]];
    return x(at);
  });
}

Array index_select(const Call& call) {
  Array y = select_from(call.input(), call, Negatives::refused);
  if (call.input().rank() > 0) return y;
  require(y.elements.size() == 1, "index.shape", "rank 0 takes one index");
  y.shape = {};
  return y;
}

Array index_add(const Call& call) {
  const Array x = call.input(), source = call.array("source");
  const Array positions = select_from(positions_of(x), call, Negatives::refused);
  require_same_dtype(x, source);
  require_dtype(x.dtype, Dtypes::any);
  if (source.rank() != x.rank() && source.rank() + x.rank() == 1)
    throw NotModelled("a source of rank 0 beside rank 1");
  require(at_least_1d(source).shape == positions.shape, "index.shape",
          "the source is {}, but must have shape {}", source.type(), shape_text(positions.shape));
  const Scalar alpha = coefficient(call, "alpha", x.dtype);
  return written(x, positions, map(at_least_1d(source), [&](Scalar term) { return alpha * term; }),
                 add_to);
}

Array index_fill(const Call& call) {
  Array y = call.input();
  const Array given = call.array("value");
  require(!is_complex(given.dtype) || is_complex(y.dtype), "dtype.mismatch",
          "{} cannot hold a complex value", y.type());
  const Scalar value = fill_value(given, y.dtype);
  for (const Scalar position : select_from(positions_of(y), call, Negatives::wrap).elements)
    y.elements[position.integer()] = value;
  return y;
}

Array index_copy(const Call& call) {
  const Array x = call.input(), source = call.array("source"), index = call.array("index");
  require(index.dtype == DType::i64, "index.dtype", "{} is no index", index.type());
  if (source.rank() != x.rank() && source.rank() * x.rank() == 0)
    throw NotModelled("a tensor of rank 0 beside one with axes");
  const Array positions = select_from(positions_of(x), call, Negatives::refused);
  require_same_dtype(x, source);
  require(at_least_1d(source).shape == positions.shape, "index.shape",
          "the source is {}, but must have shape {}", source.type(), shape_text(positions.shape));
  return written(x, positions, at_least_1d(source), overwrite);
}

}  // namespace

std::vector<Definition> scatter_operators() {
  return {{"gather", gather},
          {"scatter", [](const Call& call) { return scatter_with(call, overwrite); }},
          {"scatter_add", [](const Call& call) { return scatter_with(call, add_to); }},
          {"scatter_reduce", scatter_reduce},
          {"index_select", index_select},
          {"index_add", index_add},
          {"index_copy", index_copy},
          {"index_fill", index_fill}};
}

}  // namespace assay::reference

// Operators whose index has one position for each element that moves.

#include <algorithm>
#include <limits>

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/indexing/places.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/shape/windows.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/tensor/tabulate.hpp"

namespace assay::engine {
namespace {

/// Places in `at_least_vector(x)`. As in PyTorch, an empty index fits any tensor.
Places aimed_at(const Call& call, const Tensor& x, std::int64_t dim, const Tensor& index) {
  const std::size_t axis = axis_of(call, dim, x.rank());
  Places places = Places::corner(at_least_vector(index).shape());
  if (places.is_empty()) return places;
  require_positions_dtype(call, index);
  const Shape room = at_least_vector(x).shape();
  call.require(places.shape.size() == room.size(), "the index must have the input's rank");
  for (std::size_t other = 0; other < room.size(); ++other) {
    call.require(other == axis || places.shape[other] <= room[other],
                 "the index is larger than the input along an axis other than dim");
  }
  places.coordinates[axis] = checked_positions(call, index, room[axis], Negatives::refused);
  return places;
}

/// The corner of `src` that the index covers.
Tensor moved(const Call& call, const Tensor& src, const Places& places, DType dtype) {
  call.require(src.dtype() == dtype, "src must have the input's dtype");
  if (places.is_empty()) return zeros(places.shape, dtype);
  Tensor corner = at_least_vector(src);
  call.require(corner.rank() == places.shape.size(), "the index must have the rank of src");
  for (std::size_t axis = 0; axis < corner.rank(); ++axis) {
    call.require(places.shape[axis] <= corner.shape()[axis], "the index is larger than src");
    corner = sliced(corner, axis, 0, places.shape[axis]);
  }
  return corner;
}

Number neutral_element(Reduce reduce, DType dtype) {
  if (reduce != Reduce::amax && reduce != Reduce::amin) return reduce == Reduce::prod;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (is_floating(dtype)) return reduce == Reduce::amax ? -infinity : infinity;
  const auto [lowest, highest] = integer_range(dtype);
  return reduce == Reduce::amax ? lowest : highest;
}

Places listed(const Shape& positions) {
  return Places::listed(
      tabulate_positions(std::ssize(positions), [&](std::int64_t i) { return positions[i]; }));
}

/// Multiplies the factors of each element in pairs, round by round. Nothing is divided, so
/// derivatives of every order are right where factors are zero.
Tensor multiplied_at(const Tensor& x, const Places& places, const Tensor& values) {
  const Tensor targets = read_at(numbered(x.shape()), places);
  // Pairs of an element and the position of one of its factors. Its own factor sorts first.
  std::vector<std::pair<std::int64_t, std::int64_t>> live;
  for (std::int64_t i = 0; i < targets.size(); ++i) {
    const std::int64_t target = reinterpret_cast<const std::int64_t*>(targets.data())[i];
    live.insert(live.end(), {{target, target}, {target, x.size() + i}});
  }
  std::ranges::sort(live);
  live.erase(std::unique(live.begin(), live.end()), live.end());

  Tensor factors = to(cat({flatten(x), flatten(values)}), accumulating_dtype(x.dtype()));
  while (true) {
    Shape left, right;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < live.size(); ++i) {
      live[kept++] = live[i];
      if (i + 1 == live.size() || live[i].first != live[i + 1].first) continue;
      left.push_back(live[i].second);
      right.push_back(live[++i].second);
    }
    if (left.empty()) return to(reshape(sliced(factors, 0, 0, x.size()), x.shape()), x.dtype());
    live.resize(kept);
    const Places firsts = listed(left);
    factors = write_at(factors, firsts, read_at(factors, firsts) * read_at(factors, listed(right)));
  }
}

/// Integer sums and counts wrap in their own dtype, as in PyTorch.
Tensor averaged_at(const Tensor& x, const Places& places, const Tensor& values, bool include_self) {
  const DType wide = accumulating_dtype(x.dtype());
  const Tensor terms = add_at(full(x.shape(), include_self, part_dtype(wide)), places, 1);
  const Tensor divisor = where(eq(terms, 0), 1, terms);
  const Tensor total = add_at(to(x, wide), places, values);
  if (!is_inexact(wide)) return div(total, divisor, Rounding::floor);
  if (!is_complex(wide)) return to(total / divisor, x.dtype());
  // A complex quotient would let an infinite part turn the other into NaN.
  return to(complex(real(total) / divisor, imag(total) / divisor), x.dtype());
}

/// The candidates that equal an extreme share its derivative evenly.
Rule extreme_rule(const Places& places, bool include_self) {
  const auto share = [=](const Saved& s, std::size_t input, const Tensor& d) {
    const Tensor own_ties = eq(s.inputs[0], s.output);
    const Tensor self = include_self ? own_ties : write_at(own_ties, places, false);
    const Tensor others = eq(s.inputs[1], read_at(s.output, places));
    const Tensor ties = add_at(to(self, DType::i64), places, others);
    const Tensor divisor = where(eq(ties, 0), 1, ties);
    if (input == 1) return where(others, widen(d) / read_at(divisor, places), 0);
    // An element that nothing is aimed at passes through, even if it is NaN.
    const Tensor untouched = write_at(ones_like(self), places, false);
    return where(where(untouched, true, self), widen(d) / divisor, 0);
  };
  return {.reverse =
              [=](const Saved& s, std::size_t input, const Tensor& g) {
                return share(s, input, input == 0 ? g : read_at(g, places));
              },
          .forward =
              [=](const Saved& s, std::size_t input, const Tensor& t) {
                const Tensor part = share(s, input, t);
                return input == 0 ? part
                                  : add_at(zeros(s.output.shape(), part.dtype()), places, part);
              }};
}

Tensor reduced_at(const Tensor& x, const Places& places, const Tensor& values, Reduce reduce,
                  bool include_self) {
  const Tensor start = include_self ? x : write_at(x, places, neutral_element(reduce, x.dtype()));
  if (reduce == Reduce::sum) return add_at(start, places, values);
  if (reduce == Reduce::prod) return multiplied_at(start, places, values);
  if (reduce == Reduce::mean) return averaged_at(start, places, values, include_self);
  const Extreme extreme = reduce == Reduce::amax ? Extreme::largest : Extreme::smallest;
  return record(extreme_at(start, places, values, extreme), {x, values},
                extreme_rule(places, include_self));
}

}  // namespace

Tensor gather(const Tensor& x, std::int64_t dim, const Tensor& index) {
  const Places places = aimed_at({"gather", {x, index}}, x, dim, index);
  return reshape(read_at(at_least_vector(x), places), index.shape());
}

Tensor scatter(const Tensor& x, std::int64_t dim, const Tensor& index, const Operand& src) {
  const Call call{"scatter", {x, index, src}};
  const Places places = aimed_at(call, x, dim, index);
  if (!places.is_empty()) require_fits(call, src, x.dtype());
  const Operand values = src.is_number() ? src : moved(call, src.tensor(), places, x.dtype());
  return reshape(write_at(at_least_vector(x), places, values), x.shape());
}

Tensor scatter_add(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& src) {
  const Call call{"scatter_add", {x, index, src}};
  const Places places = aimed_at(call, x, dim, index);
  return reshape(add_at(at_least_vector(x), places, moved(call, src, places, x.dtype())),
                 x.shape());
}

Tensor scatter_reduce(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& src,
                      Reduce reduce, bool include_self) {
  const Call call{"scatter_reduce", {x, index, src}};
  const DType dtype = x.dtype();
  const bool orders = reduce == Reduce::amax || reduce == Reduce::amin;
  call.require_defined(dtype != DType::c32 && !(orders && is_complex(dtype)) &&
                           !(reduce == Reduce::mean && dtype == DType::boolean),
                       dtype);
  const Places places = aimed_at(call, x, dim, index);
  const Tensor values = moved(call, src, places, dtype);
  return reshape(reduced_at(at_least_vector(x), places, values, reduce, include_self), x.shape());
}

}  // namespace assay::engine

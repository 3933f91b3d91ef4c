// Operators that rank elements. NaN ranks highest. Where ties may go either way, they go as the
// back end's own indices say, so any valid answer is reproduced and any other is not.

#include <algorithm>
#include <numeric>

#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/choices.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

using Positions = std::vector<std::int64_t>;
/// Picks positions in a line, given those that the back end picked, if any.
using Choose = std::function<Positions(Scalars line, const Positions& claimed)>;

/// Whether the operator promises which of several equal elements it picks.
enum class Ties { settled, free };

bool below(Scalar a, Scalar b) {
  return !a.ball().is_nan() && (b.ball().is_nan() || a.centre() < b.centre());
}
bool tied(Scalar a, Scalar b) { return !below(a, b) && !below(b, a); }

/// A back end that flushes may or may not tie a subnormal with 0, or with another subnormal.
void specify_only_if_ordered(const Tape& tape, Scalars line) {
  if (!tape.assumptions().conventions.flushes_subnormals) return;
  const auto open = std::ranges::count_if(line, [](Scalar x) { return x.ball().may_be_zero(); });
  const bool has_zero = std::ranges::any_of(line, [](Scalar x) { return x.ball().is_zero(); });
  if (open > (has_zero ? 0 : 1)) throw NotModelled("the order of subnormals that may be flushed");
}

/// Whether the rounding of hidden values could put another element in the place of this one.
bool is_close_call(Scalar picked, Scalars line) {
  return picked.tape().assumptions().conventions.hides_steps &&
         std::ranges::any_of(line, [&](Scalar rival) {
           return !rival.is(picked) && !(rival.ball().is_exact() && picked.ball().is_exact()) &&
                  may_tie(picked, rival);
         });
}

/// The back end's indices, line by line. They are left out unless all are in range.
std::vector<Positions> claimed_lines(const Call& call, const Array& x, std::int64_t axis,
                                     std::int64_t count) {
  Array indices{x.tape, DType::i64, x.shape};
  if (x.rank() > 0) indices.shape[axis] = count;
  const Literal* claimed = call.claimed(call.step.op->name == "argsort" ? 0 : 1);
  if (claimed == nullptr || claimed->dtype != DType::i64 ||
      claimed->size() != element_count(indices.shape))
    return {};
  for (const Number& index : claimed->values()) {
    if (as_double(index) < 0 || std::get<std::int64_t>(index) >= length_of(x, axis)) return {};
    indices.elements.push_back(indices.constant(as_double(index)));
  }
  std::vector<Positions> lines;
  for (const Line& line : lines_of(indices, axis)) {
    std::ranges::transform(line, std::back_inserter(lines.emplace_back()), &Scalar::integer);
  }
  return lines;
}

/// `index`, or that of any element which errors as large as the line's could put in its place.
Scalar any_near(Scalar index, Scalars line) {
  Width reach = 0;
  for (const Scalar x : line) reach = std::max(reach, 2 * x.ball().allowance());
  std::vector<Scalar> places{index};
  for (std::int64_t i = 0; i < std::ssize(line); ++i) {
    if (std::abs(line[i].centre() - line[index.integer()].centre()) > reach) continue;
    // Listing many ties for each of them would take a square of the line's length.
    if (places.size() > 8)
      return one_of({index, between(index, 0, static_cast<Width>(line.size() - 1))});
    places.push_back(index.constant(Real::integer(i)));
  }
  return one_of(places);
}

/// The values and indices of `count` picks from each line. A single pick shares its derivative with
/// its ties. Several follow the back end's indices, which their own step has judged.
std::vector<Array> pick(const Call& call, const Array& x, std::int64_t axis, std::int64_t count,
                        Ties ties, const Choose& choose) {
  const std::vector<Line> lines = lines_of(x, axis);
  std::vector<Positions> claimed = claimed_lines(call, x, axis, count);
  const bool follows = call.tape.assumptions().differentiates && !claimed.empty();
  const bool hides_its_choice =
      ties == Ties::free && claimed.empty() && call.tape.assumptions().conventions.hides_steps;
  claimed.resize(lines.size());
  const Array like{x.tape, DType::i64, x.shape};
  std::vector<Line> values(lines.size()), indices(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    specify_only_if_ordered(call.tape, lines[i]);
    for (const std::int64_t position : follows ? claimed[i] : choose(lines[i], claimed[i])) {
      const Scalar picked = lines[i][position], index = like.constant(Real::integer(position));
      const bool is_open = is_close_call(picked, lines[i]);
      const bool is_unclaimed = call.tape.assumptions().conventions.hides_steps &&
                                call.tape.assumptions().differentiates && !follows;
      values[i].push_back(count == 1 || is_open || is_unclaimed ? select_among(picked, lines[i])
                                                                : copy(picked));
      const auto ties_with_it = [&](Scalar rival) { return tied(rival, picked); };
      const bool is_any = hides_its_choice && std::ranges::count_if(lines[i], ties_with_it) > 1;
      indices[i].push_back(is_open || is_any ? any_near(index, lines[i]) : index);
    }
  }
  return {from_lines(x, axis, count, values), from_lines(like, axis, count, indices)};
}

/// Each position's place among the claimed ones. The unclaimed come after them.
Positions claimed_ranks(std::size_t length, const Positions& claimed) {
  Positions rank(length, std::ssize(claimed));
  for (std::int64_t i = std::ssize(claimed); i-- > 0;) rank[claimed[i]] = i;
  return rank;
}

Positions ranked(Scalars line, bool descending, const Positions& claimed) {
  const Positions rank = claimed_ranks(line.size(), claimed);
  Positions order(line.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::int64_t i, std::int64_t j) {
    return tied(line[i], line[j]) ? rank[i] < rank[j] : below(line[i], line[j]) != descending;
  });
  return order;
}

/// The first NaN, or else the first of the largest or smallest.
template <bool wants_largest>
Positions first_extreme(Scalars line, const Positions&) {
  const auto nan = std::ranges::find_if(line, [](Scalar x) { return x.ball().is_nan(); });
  if (nan != line.end()) return {nan - line.begin()};
  return {(wants_largest ? std::ranges::max_element(line, below)
                         : std::ranges::min_element(line, below)) -
          line.begin()};
}

/// The lower of the two middle elements, or a NaN.
Positions middle(Scalars line, const Positions& claimed) {
  const Positions order = ranked(line, false, {});
  const std::int64_t found =
      line[order.back()].ball().is_nan() ? order.back() : order[(order.size() - 1) / 2];
  return {!claimed.empty() && tied(line[claimed.front()], line[found]) ? claimed.front() : found};
}

/// One pick along `dim`, or from all elements without it.
std::vector<Array> pick_one(const Call& call, Dtypes allowed, Ties ties, const Choose& choose) {
  const Array x = call.input();
  require_dtype(x.dtype, allowed);
  const Reduction reduction = Reduction::over(x, call.integers("dim"), call.flag("keepdim"));
  require_elements(x, reduction);
  std::vector<Array> results =
      call.has("dim")
          ? pick(call, x, axis_of(call.integer("dim"), x.rank()), 1, ties, choose)
          : pick(call, {x.tape, x.dtype, {std::ssize(x.elements)}, x.elements}, 0, 1, ties, choose);
  for (Array& result : results) result.shape = reduction.shape_from(x.shape);
  return results;
}

Formula value_and_index(Dtypes allowed, Ties ties, const Choose& choose) {
  return [=](const Call& call) -> Results {
    if (call.has("dim")) return pick_one(call, allowed, ties, choose);
    if (call.flag("keepdim")) throw NotModelled("keepdim without a dim");
    return pick_one(call, allowed, ties, choose).front();
  };
}

Formula index_alone(const Choose& choose) {
  return [=](const Call& call) {
    return pick_one(call, Dtypes::real_numeric, Ties::settled, choose).back();
  };
}

Results median(const Call& call) {
  const Array x = call.input();
  if (call.has("dim") || call.flag("keepdim") || !x.elements.empty())
    return value_and_index(Dtypes::real_numeric, Ties::free, middle)(call);
  if (!is_floating(x.dtype)) throw NotModelled("the median of no integers");
  return Array{x.tape, x.dtype, {}, {x.constant(NAN)}};
}

Results sort(const Call& call) {
  const Array x = call.input();
  require_dtype(x.dtype, Dtypes::ordered);
  const std::int64_t axis = axis_of(call.integer("dim"), x.rank());
  const Ties ties = call.flag("stable") ? Ties::settled : Ties::free;
  return pick(call, x, axis, length_of(x, axis), ties, [&](Scalars line, const Positions& claimed) {
    return ranked(line, call.flag("descending"), call.flag("stable") ? Positions{} : claimed);
  });
}

Results topk(const Call& call) {
  const Array x = call.input();
  require_dtype(x.dtype, Dtypes::real_numeric);
  const std::int64_t axis = axis_of(call.integer("dim"), x.rank()), k = call.integer("k");
  require(k >= 0 && k <= length_of(x, axis), "topk.k", "axis {} of {} has no {} elements", axis,
          x.type(), k);
  if (x.rank() == 0 && k == 0) throw NotModelled("none of the one element of rank 0");
  return pick(call, x, axis, k, Ties::free, [&](Scalars line, const Positions& claimed) {
    Positions best = ranked(line, call.flag("largest"), claimed);
    best.resize(k);
    const Positions rank = claimed_ranks(line.size(), claimed);
    if (!call.flag("sorted"))
      std::ranges::stable_sort(best, {}, [&](std::int64_t position) { return rank[position]; });
    return best;
  });
}

Results cummax(const Call& call) {
  const Array x = call.input();
  if (x.rank() == 0 && is_complex(x.dtype)) throw NotModelled("the order of one complex number");
  require_dtype(x.dtype, Dtypes::ordered);
  const std::int64_t axis = axis_of(call.integer("dim"), x.rank());
  return pick(
      call, x, axis, length_of(x, axis), Ties::free, [](Scalars line, const Positions& claimed) {
        Positions picks;
        for (std::int64_t i = 0, best = 0; i < std::ssize(line); ++i) {
          if (!below(line[i], line[best])) best = i;
          picks.push_back(!claimed.empty() && claimed[i] <= i && tied(line[claimed[i]], line[best])
                              ? claimed[i]
                              : best);
        }
        return picks;
      });
}

/// The rows of a sequence, in the order of its sorter if it has one.
std::vector<Line> sorted_rows(const Call& call, const Array& sequence) {
  std::vector<Line> rows = lines_of(sequence, sequence.rank() - 1);
  if (call.has("sorter")) {
    const Array sorter = call.array("sorter");
    require(sorter.dtype == DType::i64 && sorter.shape == sequence.shape, "searchsorted.sorter",
            "the sorter is {}, but must be {}", sorter.type(),
            type_text(DType::i64, sequence.shape));
    std::vector<Line> orders = lines_of(sorter, sorter.rank() - 1);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (Scalar& entry : orders[i])
        entry = rows[i][position_in(entry.integer(), std::ssize(rows[i]), Negatives::refused)];
    }
    rows = orders;
  }
  for (const Line& row : rows) {
    if (!std::ranges::is_sorted(row, below))
      throw Undefined("a search in a sequence that is not sorted");
  }
  return rows;
}

/// How many elements of its row are below each value, or with `right` not above it.
Array searchsorted(const Call& call) {
  const Array sequence = call.array("sorted_sequence"), values = call.array("values");
  const bool rows_match =
      sequence.rank() == 1 ||
      (sequence.rank() > 1 && sequence.rank() == values.rank() &&
       std::equal(sequence.shape.begin(), sequence.shape.end() - 1, values.shape.begin()));
  require(rows_match, "searchsorted.shape", "the rows of {} and {} do not match", sequence.type(),
          values.type());
  require(!call.flag("right") || call.choice("side") != "left", "searchsorted.side",
          "right contradicts side");
  const DType dtype = common_dtype({sequence, values});
  require_dtype(dtype, Dtypes::real_numeric);
  const std::vector<Line> rows = sorted_rows(call, cast(sequence, dtype));
  const bool right = call.flag("right") || call.choice("side") == "right";
  const DType result = call.flag("out_int32") ? DType::i32 : DType::i64;
  std::size_t done = 0;
  return map(cast(values, dtype), result, [&](Scalar value) {
    const Line& row = rows[sequence.rank() == 1 ? 0 : done++ / values.shape.back()];
    if (value.ball().is_zero()) {
      for (const Scalar entry : row) specify_only_if_ordered(call.tape, std::array{value, entry});
    }
    const auto place = right ? std::ranges::upper_bound(row, value, below)
                             : std::ranges::lower_bound(row, value, below);
    const Scalar count = call.tape.constant(result, Real::integer(place - row.begin()));
    if (value.ball().is_exact()) return count;
    const Width reach = value.ball().allowance();
    const auto least = std::ranges::count_if(
        row, [&](Scalar x) { return x.centre() + x.ball().allowance() < value.centre() - reach; });
    const auto most = std::ranges::count_if(row, [&](Scalar x) {
      return !(x.centre() - x.ball().allowance() > value.centre() + reach);
    });
    return one_of({count, between(count, least, most)});
  });
}

}  // namespace

std::vector<Definition> order_operators() {
  return {
      {"max", value_and_index(Dtypes::ordered, Ties::settled, first_extreme<true>)},
      {"min", value_and_index(Dtypes::ordered, Ties::settled, first_extreme<false>)},
      {"argmax", index_alone(first_extreme<true>)},
      {"argmin", index_alone(first_extreme<false>)},
      {"median", median},
      {"sort", sort},
      {"argsort", [](const Call& call) { return sort(call).back(); }},
      {"topk", topk},
      {"cummax", cummax},
      {"searchsorted", searchsorted},
  };
}

}  // namespace assay::reference

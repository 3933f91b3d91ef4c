#include <algorithm>
#include <numeric>

#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

std::int64_t real_axis(const Inference& in) {
  require_rank(in.first(), 1);
  return axis_in(in.integer("dim"), in.first().rank());
}

Results reshape(Inference& in) {
  const Shaped x = in.first();
  Shape given = in.integers("shape");
  const auto open = std::ranges::find(given, -1) - given.begin();
  const bool has_open = open < std::ssize(given);
  if (has_open) given[open] = 1;
  Dims dims;
  for (const std::int64_t size : given) dims.push_back(in.size(size));
  const Wide count = product(given);
  const std::string message =
      "the elements do not fill the shape " + shape_text(in.integers("shape"));
  if (has_open) {
    require(count > 0, message);
    dims[open] = in.derived(
        x.dims, [count](Sizes n) { return product(n) % count == 0 ? product(n) / count : -1; },
        message);
  } else {
    in.check(x.dims, [count](Sizes n) { return product(n) == count; }, message);
  }
  return {x.dtype, dims};
}

Results permute(Inference& in) {
  const Shaped x = in.first();
  const Shape order = in.integers("dims");
  require_rank(x, std::ssize(order), std::ssize(order));
  axes_in(order, x.rank());
  Dims dims;
  for (const std::int64_t dim : order) dims.push_back(x.dims[axis_in(dim, x.rank())]);
  return {x.dtype, dims};
}

Results transpose(Inference& in) {
  Shaped y = in.first();
  const std::int64_t a = axis_in(in.integer("dim0"), y.rank());
  const std::int64_t b = axis_in(in.integer("dim1"), y.rank());
  if (a != b) std::swap(y.dims[a], y.dims[b]);
  return y;
}

Results squeeze(Inference& in) {
  const Shaped x = in.first();
  const std::vector<bool> named = axes_in(in.integers("dim"), x.rank());
  Dims dims;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    const bool may_go = named[axis] || !in.has("dim");
    if (may_go && !x.dims[axis].is_constant()) throw Undetermined();
    if (!may_go || !x.dims[axis].is(1)) dims.push_back(x.dims[axis]);
  }
  return {x.dtype, dims};
}

Results unsqueeze(Inference& in) {
  Shaped y = in.first();
  y.dims.insert(y.dims.begin() + axis_in(in.integer("dim"), y.rank() + 1), in.size(1));
  return y;
}

Results expand(Inference& in) {
  const Shaped x = in.first();
  const Shape sizes = in.integers("size");
  require_rank(x, 0, std::ssize(sizes));
  Shaped y{x.dtype};
  for (const std::int64_t size : sizes) {
    const std::int64_t axis = y.rank() - (std::ssize(sizes) - x.rank());
    y.dims.push_back(size == -1 && axis >= 0 ? x.dims[axis] : in.size(size));
  }
  in.broadcast_to(x, y);
  return y;
}

Results flatten(Inference& in) {
  Shaped y = with_an_axis(in.first());
  const auto first = y.dims.begin() + axis_in(in.integer("start_dim"), y.rank());
  const auto last = y.dims.begin() + axis_in(in.integer("end_dim"), y.rank());
  require(first <= last, "start_dim comes after end_dim");
  if (first < last) *first = in.derived({first, last + 1}, product, "");
  y.dims.erase(first + 1, last + 1);
  return y;
}

Results narrow(Inference& in) {
  Shaped y = in.first();
  Dim& size = y.dims[real_axis(in)];
  const auto fits = [start = in.integer("start"), length = in.integer("length")](Sizes n) {
    return start >= -n[0] && Wide{start < 0 ? start + n[0] : start} + length <= n[0];
  };
  in.check({size}, fits, "start and length do not fit the axis");
  size = in.size(in.integer("length"));
  return y;
}

Results select(Inference& in) {
  Shaped y = in.first();
  const auto size = y.dims.begin() + real_axis(in);
  check_position(in, *size, in.integer("index"));
  y.dims.erase(size);
  return y;
}

Results diagonal(Inference& in) {
  Shaped y = in.first();
  axes_in({in.integer("dim1"), in.integer("dim2")}, y.rank());
  const std::int64_t a = axis_in(in.integer("dim1"), y.rank());
  const std::int64_t b = axis_in(in.integer("dim2"), y.rank());
  const Wide offset = in.integer("offset");
  const auto length = [offset](Sizes n) {
    return std::max<Wide>(
        0, std::min(n[0] + std::min<Wide>(offset, 0), n[1] - std::max<Wide>(offset, 0)));
  };
  y.dims.push_back(offset == 0 && y.dims[a] == y.dims[b]
                       ? y.dims[a]
                       : in.derived({y.dims[a], y.dims[b]}, length, ""));
  y.dims.erase(y.dims.begin() + std::max(a, b));
  y.dims.erase(y.dims.begin() + std::min(a, b));
  return y;
}

Results unfold(Inference& in) {
  Shaped y = in.first();
  const std::int64_t axis = axis_in(in.integer("dimension"), y.rank());
  const Dim size = in.size(in.integer("size"));
  const std::int64_t step = in.integer("step");
  require(step > 0, "the step must be positive");
  const Dim count = in.derived(
      {with_an_axis(y).dims[axis], size},
      [step](Sizes n) { return n[0] < n[1] ? -1 : Wide{n[0] - n[1]} / step + 1; },
      "the window exceeds the axis");
  if (y.rank() > 0) y.dims[axis] = count;
  y.dims.push_back(size);
  return y;
}

/// With one length for all, the step's names say how many pieces there are.
Dims piece_lengths(Inference& in, const Dim& size) {
  const Shape given = in.integers("split_size_or_sections");
  Dims lengths;
  if (!in.step.argument("split_size_or_sections").is_integer()) {
    for (const std::int64_t length : given) lengths.push_back(in.size(length));
    in.equal(size, in.derived(
                       lengths,
                       [](Sizes n) { return std::accumulate(n.begin(), n.end(), Wide{0}); }, ""));
    return lengths;
  }
  lengths.assign(in.step.results.size() - 1, in.size(given.front()));
  const auto last = [each = given.front(),
                     before = Wide{given.front()} * std::ssize(lengths)](Sizes n) {
    const Wide rest = n[0] - before;
    return rest <= each && (rest > 0 || before == 0) ? rest : -1;
  };
  require(given.front() > 0 || lengths.empty(), "pieces of 0 make up only one piece");
  lengths.push_back(
      in.derived({size}, last, "the axis does not split into as many pieces as are named"));
  return lengths;
}

Results split(Inference& in) {
  Shaped piece = in.first();
  const std::int64_t axis = real_axis(in);
  std::vector<Shaped> pieces;
  for (const Dim& length : piece_lengths(in, piece.dims[axis])) {
    piece.dims[axis] = length;
    pieces.push_back(piece);
  }
  return pieces;
}

}  // namespace

void add_view_rules(TypeRules& rules) {
  rules.insert({{"reshape", reshape},
                {"permute", permute},
                {"transpose", transpose},
                {"squeeze", squeeze},
                {"unsqueeze", unsqueeze},
                {"expand", expand},
                {"flatten", flatten},
                {"narrow", narrow},
                {"select", select},
                {"diagonal", diagonal},
                {"unfold", unfold},
                {"split", split}});
}

}  // namespace assay::engine::types

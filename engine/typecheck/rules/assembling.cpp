// The operators that copy elements into a new tensor, or make one from numbers.

#include <algorithm>
#include <numeric>

#include "assay/engine/tensor/promotion.hpp"
#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

Results flip(Inference& in) {
  axes_in(in.integers("dims"), in.first().rank());
  return in.first();
}

/// With nothing to roll, PyTorch does not look at the arguments.
Results roll(Inference& in) {
  const Shaped x = in.first();
  const Shape dims = in.integers("dims");
  const bool fits = in.integers("shifts").size() == std::max<std::size_t>(dims.size(), 1) &&
                    std::ranges::all_of(
                        dims, [&](std::int64_t dim) { return dim >= -x.rank() && dim < x.rank(); });
  if (!fits)
    in.check(
        x.dims, [](Sizes n) { return product(n) == 0; }, "each shift needs a dim of the input");
  return x;
}

Results repeat(Inference& in) {
  Shaped y = in.first();
  const Shape repeats = in.integers("repeats");
  require_rank(y, 0, std::ssize(repeats));
  y.dims.insert(y.dims.begin(), repeats.size() - y.dims.size(), in.size(1));
  for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
    if (repeats[axis] != 1)
      y.dims[axis] = in.derived({y.dims[axis], in.size(repeats[axis])}, product, "");
  }
  return y;
}

DType joint_dtype(const std::vector<Shaped>& parts) {
  require(!parts.empty(), "it needs a tensor");
  DType dtype = DType::boolean;
  for (const Shaped& part : parts) dtype = promote(dtype, part.dtype);
  return dtype;
}

/// A part of shape [0] is skipped, so beside higher ranks a part of rank 1 must be one.
Results cat(Inference& in) {
  const std::vector<Shaped> parts = in.operands("tensors");
  const DType dtype = joint_dtype(parts);
  const Shaped& model = *std::ranges::max_element(parts, {}, &Shaped::rank);
  require_rank(model, 1);
  const std::int64_t axis = axis_in(in.integer("dim"), model.rank());
  Dims lengths;
  for (const Shaped& part : parts) {
    if (part.rank() == 1 && model.rank() > 1) {
      in.check(part.dims, [](Sizes n) { return n[0] == 0; }, "the parts differ in rank");
      continue;
    }
    require_rank(part, model.rank(), model.rank());
    for (std::int64_t other = 0; other < part.rank(); ++other) {
      if (other != axis) in.equal(model, other, part, other);
    }
    lengths.push_back(part.dims[axis]);
  }
  Dims dims = model.dims;
  if (lengths.size() > 1)
    dims[axis] = in.derived(
        lengths, [](Sizes n) { return std::accumulate(n.begin(), n.end(), Wide{0}); }, "");
  return {dtype, dims};
}

Results stack(Inference& in) {
  const std::vector<Shaped> parts = in.operands("tensors");
  Shaped y{joint_dtype(parts), parts.front().dims};
  for (const Shaped& part : parts) in.same_shape(parts.front(), part);
  y.dims.insert(y.dims.begin() + axis_in(in.integer("dim"), y.rank() + 1),
                in.size(std::ssize(parts)));
  return y;
}

Results triangle(Inference& in) {
  require_rank(in.first(), 2);
  return in.first();
}

/// The other modes take one to three axes, after a channel axis and perhaps a batch axis.
void check_image(Inference& in, const Shaped& x, std::int64_t axes) {
  require(axes >= 1 && axes <= 3, "this mode pads one to three axes");
  require_rank(x, axes + 1, axes + 2);
  require(!in.has("value") || as_complex(*in.operand("value").number) == 0.0,
          "only constant mode takes a value");
  if (in.chose("mode", "circular")) return;
  require_dtype(x.dtype, Dtypes::numeric);
  in.check({x.dims[x.rank() - axes - 1]}, [](Sizes n) { return n[0] > 0; }, "it needs a channel");
}

Results pad(Inference& in) {
  Shaped y = in.first();
  const Shape amounts = in.integers("pad");
  const std::int64_t axes = std::ssize(amounts) / 2;
  require(amounts.size() % 2 == 0, "the amounts must come in pairs");
  require_rank(y, axes);
  if (!in.chose("mode", "constant")) check_image(in, y, axes);
  const bool reflects = in.chose("mode", "reflect");
  const bool wraps = in.chose("mode", "circular");
  for (std::int64_t k = 0; k < axes; ++k) {
    const Wide before = amounts[2 * k];
    const Wide after = amounts[2 * k + 1];
    if (before == 0 && after == 0 && !reflects) continue;
    const auto padded = [=](Sizes n) {
      const Wide most = std::max(before, after);
      return (reflects && most >= n[0]) || (wraps && most > n[0]) ? -1 : n[0] + before + after;
    };
    Dim& size = y.dims[y.rank() - 1 - k];
    size = in.derived({size}, padded, "the axis is too short for this padding");
  }
  return y;
}

Results full(Inference& in) {
  Shaped y{in.dtype_or(common_dtype({in.operand("fill_value")}))};
  for (const std::int64_t size : in.integers("size")) y.dims.push_back(in.size(size));
  return y;
}

/// Libraries count an integer sequence between other numbers in different ways.
Results arange(Inference& in) {
  const Shaped zero = in.of(Argument::integer(0));
  const std::vector<Shaped> marks{in.has("end") ? in.first() : zero,
                                  in.has("end") ? in.operand("end") : in.first(),
                                  in.operand("step")};
  const DType dtype = in.dtype_or(promote(DType::i64, common_dtype(marks)));
  require_dtype(dtype, Dtypes::real_numeric);
  const double span = as_double(*marks[1].number) - as_double(*marks[0].number);
  const double step = as_double(*marks[2].number);
  const double count = std::ceil(span / step);
  require(step != 0 && (span == 0 || (span > 0) == (step > 0)) && count < 0x1p63,
          "the step does not lead from start to end");
  const bool is_agreed = is_inexact(dtype) || std::ranges::all_of(marks, [](const Shaped& mark) {
                           const double x = as_double(*mark.number);
                           return x == std::trunc(x) && std::abs(x) <= 0x1p53;
                         });
  return {dtype, {is_agreed ? in.size(static_cast<std::int64_t>(count)) : in.new_size()}};
}

Results linspace(Inference& in) {
  const DType ends = as_inexact(common_dtype({in.first(), in.operand("end")}));
  require_dtype(in.dtype_or(ends), is_complex(ends) ? Dtypes::complex : Dtypes::numeric);
  return {in.dtype_or(ends), {in.size(in.integer("steps"))}};
}

Results eye(Inference& in) {
  return {in.dtype_or(DType::f32),
          {in.size(in.integer("n")), in.size(in.integer(in.has("m") ? "m" : "n"))}};
}

}  // namespace

void add_assembling_rules(TypeRules& rules) {
  rules.insert({{"flip", flip},
                {"roll", roll},
                {"repeat", repeat},
                {"cat", cat},
                {"stack", stack},
                {"tril", triangle},
                {"triu", triangle},
                {"pad", pad},
                {"full", full},
                {"arange", arange},
                {"linspace", linspace},
                {"eye", eye}});
}

}  // namespace assay::engine::types

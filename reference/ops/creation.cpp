#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/casts.hpp"
#include "assay/reference/scalar/functions.hpp"

namespace assay::reference {
namespace {

Array full(const Call& call) {
  const Array given = call.array("fill_value");
  const Array like{&call.tape, call.dtype_or(common_dtype({given}))};
  const Scalar value = fill_value(given, like.dtype);
  return tabulate(like, call.integers("size"), [&](const Index&) { return value; });
}

/// An end or a step of a sequence. It is not rounded to the dtype first, so its rounding is error.
/// An integer sequence is specified for whole numbers, and worked in f64.
Scalar landmark(const Array& number, DType dtype) {
  const Scalar x = number.elements.front();
  specify_only_if_it_fits(number, dtype);
  if (!x.ball().is_finite()) throw NotModelled("a sequence that is not finite");
  if (is_inexact(dtype)) return convert(x, dtype);
  if (x.centre() != std::trunc(x.centre()) || std::abs(x.centre()) > 0x1p53)
    throw NotModelled("an integer sequence between other numbers");
  return cast(x, DType::f64);
}

/// start + i·step, for the ⌈(end - start) / step⌉ first i. That count is taken in doubles.
Array arange(const Call& call) {
  const Array start = call.has("end") ? call.array("start") : call.array_of(Argument::integer(0));
  const Array end = call.array(call.has("end") ? "end" : "start"), step = call.array("step");
  const Array like{&call.tape,
                   call.dtype_or(joint_dtype(DType::i64, common_dtype({start, end, step})))};
  require_dtype(like.dtype, Dtypes::real_numeric);
  const auto value = [](const Array& number) {
    return static_cast<double>(number.elements.front().centre());
  };
  const double span = value(end) - value(start), count = std::ceil(span / value(step));
  require(value(step) != 0 && std::isfinite(span) && count >= 0 &&
              (span == 0 || (span > 0) == (value(step) > 0)),
          "arange.step", "step {} does not lead from {} to {}", value(step), value(start),
          value(end));
  const Scalar first = landmark(start, like.dtype), stride = landmark(step, like.dtype);
  landmark(end, like.dtype);
  return tabulate(like, {static_cast<std::int64_t>(std::min(count, 0x1p62))}, [&](const Index& at) {
    const Scalar y = allow::stepping(first + Real::integer(at[0]) * stride, first, at[0], stride);
    return is_inexact(like.dtype) ? y : cast(y, like.dtype);
  });
}

/// The integer part of a ball, which is either of two where it holds a whole number.
Scalar truncated(Scalar x, DType dtype) {
  const Ball whole = trunc(x).ball();
  Ball ball = whole.re;
  ball.slack = whole.allowance();
  return Scalar(&x.tape().record_unrounded(ball, dtype));
}

/// start + i·(end - start) / (steps - 1)
Array linspace(const Call& call) {
  const Array start = call.array("start"), end = call.array("end");
  const DType inferred = joint_dtype(default_float(call.tape), common_dtype({start, end}));
  const Array like{&call.tape, call.dtype_or(inferred)};
  require_dtype(like.dtype, Dtypes::numeric);
  require(!is_complex(inferred) || is_complex(like.dtype), "dtype.mismatch",
          "{} cannot hold complex ends", name(like.dtype));
  const std::int64_t steps = call.integer("steps");
  const Scalar first = landmark(start, like.dtype), gap = landmark(end, like.dtype) - first;
  return tabulate(like, {steps}, [&](const Index& at) {
    const Scalar y =
        at[0] == 0 ? copy(first) : first + Real::integer(at[0]) * (gap / Real::integer(steps - 1));
    return is_inexact(like.dtype) ? y : truncated(y, like.dtype);
  });
}

Array eye(const Call& call) {
  const Array like{&call.tape, call.dtype_or(default_float(call.tape))};
  require_dtype(like.dtype, Dtypes::any);
  const Scalar zero = like.constant(0), one = like.constant(1);
  return tabulate(like, {call.integer("n"), call.integer(call.has("m") ? "m" : "n")},
                  [&](const Index& at) { return at[0] == at[1] ? one : zero; });
}

}  // namespace

std::vector<Definition> creation_operators() {
  return {{"full", full}, {"arange", arange}, {"linspace", linspace}, {"eye", eye}};
}

}  // namespace assay::reference

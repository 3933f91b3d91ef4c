#include <algorithm>

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/choices.hpp"
#include "assay/reference/scalar/exponentials.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/parts.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

using Fold = Scalar (*)(const Array& like, Scalars);

Reduction reduction_of(const Call& call, const Array& x) {
  return Reduction::over(x, call.integers("dim"), call.flag("keepdim"));
}

Scalar mean(const Array& like, Scalars terms) { return average(like, terms, std::ssize(terms)); }

template <Fold fold>
Scalar without_nan(const Array& like, Scalars terms) {
  Line numbers;
  std::ranges::copy_if(terms, std::back_inserter(numbers),
                       [](Scalar x) { return !x.ball().is_nan(); });
  // In a derivative, a value that overflowed or left its domain may or may not have become NaN.
  const bool is_open = std::ranges::any_of(
      terms, [](Scalar x) { return x.ball().is_unknown() && !x.ball().is_nan(); });
  if (is_open) return unknown(like.dtype, terms);
  const Scalar y = fold(like, numbers);
  return y.ball().is_unknown() && !terms.empty() ? unknown(like.dtype, terms) : y;
}

/// NaN is left out before a cast to an exact dtype could turn it into a number.
Array with_zero_for_nan(const Array& x) {
  return map(x, [&](Scalar each) { return each.ball().is_nan() ? x.constant(0) : each; });
}

/// A sum or product. `dtype` casts the input first; without it, integers become i64.
Formula totalling(Dtypes allowed, Fold fold) {
  return [=](const Call& call) {
    const Array input = call.input();
    const DType dtype = call.dtype_or(total_dtype(input.dtype));
    const bool drops_nan_first = fold == without_nan<total> && !is_inexact(dtype);
    const Array x = cast_or_keep(drops_nan_first ? with_zero_for_nan(input) : input, dtype);
    require_dtype(x.dtype, allowed);
    if (allowed == Dtypes::ordered || allowed == Dtypes::floating)
      require_dtype(input.dtype, allowed);
    return reduce(x, reduction_of(call, x), x.dtype, [&](Scalars group) { return fold(x, group); });
  };
}

Formula extreme(Scalar (*select)(Scalars)) {
  return [=](const Call& call) {
    const Array x = call.input();
    require_dtype(x.dtype, Dtypes::ordered);
    require_elements(x, reduction_of(call, x));
    return reduce(x, reduction_of(call, x), x.dtype, select);
  };
}

/// any and all. u8 stays u8, and an empty list of dims takes no axis away.
Formula quantifier(bool is_any) {
  return [=](const Call& call) {
    const Array x = call.input();
    require_dtype(x.dtype, Dtypes::any);
    Reduction reduction = reduction_of(call, x);
    if (call.has("dim") && call.integers("dim").empty()) reduction.axes.flip();
    const DType dtype = x.dtype == DType::u8 ? x.dtype : DType::boolean;
    return reduce(cast(x, DType::boolean), reduction, dtype, [&](Scalars group) {
      // A subnormal that the back end may flush is neither true nor false.
      const auto is_open = [](Scalar each) { return each.ball().is_unknown(); };
      const bool settled = std::ranges::any_of(
          group, [&](Scalar each) { return !is_open(each) && (each.centre() != 0) == is_any; });
      if (!settled && std::ranges::any_of(group, is_open)) return unknown(dtype, group);
      return call.tape.constant(dtype, settled == is_any ? 1 : 0);
    });
  };
}

/// `finish` of Σ|x - mean|² / max(0, n - correction). With no degree of freedom, NaN is right too.
template <Unary finish>
Array variance(const Call& call) {
  const Array x = call.input();
  require_dtype(x.dtype, Dtypes::inexact);
  const Ball correction = call.array("correction").elements.front().ball();
  if (!correction.im.is_zero() || !(std::abs(correction.centre) < 0x1p31))
    throw NotModelled("a vast or complex correction");
  const Array like{x.tape, part_dtype(x.dtype)};
  return reduce(x, reduction_of(call, x), like.dtype, [&](Scalars group) {
    const Scalar middle = total(x, group) / Real::integer(std::ssize(group));

    Line squares;
    for (const Scalar each : group) squares.push_back(squared_modulus(each - middle));
    const Scalar all = allow::dropping_deviations(total(like, squares), middle, std::ssize(group));
    const Real freedom = Real::integer(std::ssize(group)) - correction.re;
    const Scalar y = finish(all / (freedom.approximate() > 0 ? freedom : 0));
    return freedom.approximate() > 0 && !group.empty() ? y : allow::nan_too(y);
  });
}

Array vector_norm(const Call& call) {
  const Array input = call.array("x");
  const DType dtype = call.dtype_or(input.dtype);
  require_dtype(input.dtype, Dtypes::inexact);
  require(category(dtype) == category(input.dtype) && joint_dtype(input.dtype, dtype) == dtype,
          "vector_norm.dtype", "{} does not widen to {}", input.type(), name(dtype));
  const Array order = call.array("ord");
  require(!is_complex(order.dtype), "vector_norm.ord", "ord is complex");
  const Ball p = order.elements.front().ball();
  if (p.is_nan()) throw NotModelled("an ord of NaN");
  specify_only_if_it_fits(order, DType::f32);
  const Array x = cast(input, dtype), like{x.tape, part_dtype(dtype)};
  if (p.centre < 0 || std::isinf(p.centre)) require_elements(x, reduction_of(call, x));
  return reduce(x, reduction_of(call, x), like.dtype,
                [&](Scalars group) { return p_norm(like, group, p.re); });
}

/// m + log Σ exp(x - m), with m the largest x if that is finite.
Scalar log_sum_exp(const Array& like, Scalars group) {
  Scalar shift = like.constant(0);
  if (!group.empty()) shift = fixed(real(std::ranges::max(group, {}, &Scalar::centre)));
  if (!shift.ball().is_finite()) shift = like.constant(0);
  const Width output = std::abs(shift.centre()) + std::log(static_cast<Width>(group.size() + 1));
  Line terms;
  for (const Scalar x : group) terms.push_back(share(x, shift, output));
  return allow::common_output(log(total(like, terms)) + shift);
}

Array logsumexp(const Call& call) {
  require_dtype(call.input().dtype, Dtypes::any);
  if (call.integers("dim").empty()) throw NotModelled("logsumexp over an empty list of dims");
  const Array x = cast(call.input(), inexact_dtype(call.tape, call.input().dtype));
  return on_claimed_branch(call, reduce(x, reduction_of(call, x), x.dtype,
                                        [&](Scalars group) { return log_sum_exp(x, group); }));
}

}  // namespace

Scalar p_norm(const Array& like, Scalars group, const Real& order) {
  const Width p = order.approximate();
  const auto is_open = [](Scalar x) { return x.ball().is_unknown() || x.ball().may_be_zero(); };
  if (p == 0 && std::ranges::any_of(group, is_open)) {
    if (like.tape->assumptions().differentiates) return unknown(like.dtype, group);
    const auto sure =
        std::ranges::count_if(group, [&](Scalar x) { return !is_open(x) && !x.ball().is_zero(); });
    const Scalar least = like.constant(Real::integer(sure));
    return one_of({least, between(least, sure, sure + std::ranges::count_if(group, is_open))});
  }
  if (p == 0)
    return like.constant(static_cast<double>(
        std::ranges::count_if(group, [](Scalar x) { return !x.ball().is_zero(); })));
  Line terms;
  for (const Scalar x : group) terms.push_back(p == 2 ? squared_modulus(x) : abs(x));
  if (std::isinf(p)) return p > 0 ? largest(terms) : smallest(terms);
  if (p == 1) return total(like, terms);
  if (p == 2) return allow::over_the_norm(sqrt_of_squares(total(like, terms)), group, order);
  // Such a power is beyond the range of the reference too.
  const auto is_vast = [&](Scalar x) {
    return std::isnormal(x.centre()) && std::abs(p * std::log2(x.centre())) > 16000;
  };
  if (std::ranges::any_of(terms, is_vast)) {
    // The powers overflow or vanish, or the norm is within a factor of (2n)^(1/p) of its leading
    // term.
    const Scalar leading = p > 0 ? largest(terms) : smallest(terms);
    const Width size = leading.centre(), n = 2 * static_cast<Width>(terms.size());
    if (like.tape->assumptions().differentiates || leading.ball().is_unknown() ||
        !std::isfinite(size))
      return unknown(like.dtype, group);
    const Width factor = std::pow(n, 1 / std::abs(p));
    const Width slip = 1 + 64 * like.tape->worked(like.dtype).unit_roundoff;
    return one_of({leading, between(leading, size / factor / slip, size * factor * slip),
                   like.constant(0), not_finite(like.dtype, group)});
  }
  for (Scalar& term : terms) term = pow(term, like.constant(order));
  return allow::over_the_norm(pow(total(like, terms), like.constant(1.0 / order)), group, order);
}

std::vector<Definition> reduction_operators() {
  return {
      {"sum", totalling(Dtypes::any, total)},
      {"mean", totalling(Dtypes::inexact, mean)},
      {"prod", totalling(Dtypes::any, product)},
      {"nansum", totalling(Dtypes::ordered, without_nan<total>)},
      {"nanmean", totalling(Dtypes::floating, without_nan<mean>)},
      {"amax", extreme(largest)},
      {"amin", extreme(smallest)},
      {"any", quantifier(true)},
      {"all", quantifier(false)},
      {"var", variance<copy>},
      {"std", variance<sqrt_of_squares>},
      {"vector_norm", vector_norm},
      {"logsumexp", logsumexp},
  };
}

}  // namespace assay::reference

#include "assay/engine/ops/ternary.hpp"

#include <algorithm>

#include "assay/engine/ops/arguments.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/elementwise.hpp"

namespace assay::engine {
namespace {

/// `bound` where `reaches(x, bound)` or it is NaN, and `x` elsewhere.
template <class Reaches>
Tensor limited(const Tensor& x, const Operand& bound, Reaches) {
  static constexpr auto binds = [](auto a, auto b) { return Reaches{}(a, b) || std::isnan(b); };
  static const Elementwise is_bound{"clamp", Typing::predicate, on_ordered(binds)};
  static const Elementwise op{"clamp",
                              Typing::common,
                              on_ordered([](auto a, auto b) { return binds(a, b) ? b : a; }),
                              {[](const Saved& s, const Tensor& d) {
                                 return where(is_bound(s.inputs[0], s.inputs[1]), 0, d);
                               },
                               [](const Saved& s, const Tensor& d) {
                                 return where(is_bound(s.inputs[0], s.inputs[1]), d, 0);
                               }},
                              Saves::inputs};
  return op(x, to(bound.tensor(), x.dtype()));
}

/// From the nearer end, so that the weights 0 and 1 are exact.
template <class T>
T interpolated(T start, T end, T weight) {
  const T span = end - start;
  return std::abs(weight) < 0.5 ? start + weight * span : end - span * (T{1} - weight);
}

}  // namespace

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  static const Kernel kernel = on_elements<std::int64_t, float, double, Complex>(
      [](auto chosen, auto x, auto y) { return chosen != decltype(chosen){} ? x : y; });
  static const auto rule = std::make_shared<const Rule>(elementwise_rule(
      {zero_partial, [](const Saved& s, const Tensor& d) { return where(s.inputs[0], d, 0); },
       [](const Saved& s, const Tensor& d) { return where(s.inputs[0], 0, d); }},
      Saves::other_inputs));

  const Call call{"where", {condition, a, b}};
  call.require(condition.dtype() == DType::boolean || condition.dtype() == DType::u8,
               "the condition must be boolean");
  const DType dtype = result_type({a, b});
  // PyTorch lets a number overflow to infinity in 16 bits only.
  if (!is_16_bit_float(dtype)) {
    for (const Operand& operand : call.operands) require_fits(call, operand, dtype);
  }
  const std::vector inputs{condition, to(a.tensor(), dtype), to(b.tensor(), dtype)};
  return record(kernel.map(call, inputs, compute_dtype(dtype), dtype), inputs, rule);
}

Tensor clamp(const Tensor& x, const std::optional<Operand>& low,
             const std::optional<Operand>& high) {
  Call call{"clamp", {x}};
  if (low) call.operands.push_back(*low);
  if (high) call.operands.push_back(*high);
  call.require(low || high, "it needs min or max");

  const DType dtype = result_type(call.operands);
  // With one tensor for a bound it is maximum or minimum, which take booleans.
  const bool takes_bool = call.operands.size() == 2 && !call.operands[1].is_number();
  call.require_defined(!is_complex(dtype) && (takes_bool || dtype != DType::boolean), dtype);
  for (const Operand& operand : call.operands) require_fits(call, operand, dtype);
  require_broadcast(call);

  Tensor y = to(x, dtype);
  if (low) y = limited(y, *low, std::less_equal{});
  if (high) y = limited(y, *high, std::greater_equal{});
  return y;
}

Tensor lerp(const Tensor& start, const Tensor& end, const Operand& weight) {
  static const Elementwise op{
      "lerp",
      Typing::numeric,
      on_inexact([](auto a, auto b, auto w) { return interpolated(a, b, w); }),
      {[](const Saved& s, const Tensor& d) { return d * (1 - s.inputs[2]); },
       [](const Saved& s, const Tensor& d) { return d * s.inputs[2]; },
       [](const Saved& s, const Tensor& d) { return d * (s.inputs[1] - s.inputs[0]); }}};
  const Call call{"lerp", {start, end, weight}};
  call.require(start.dtype() == end.dtype() &&
                   (weight.tensor().rank() == 0 || weight.dtype() == end.dtype()),
               "the dtypes differ");
  if (!weight.is_number()) return op(start, end, weight);

  const DType dtype = start.dtype();
  call.require_defined(is_inexact(dtype) && dtype != DType::c32, dtype);
  require_broadcast(call);
  return to(op(widen(start), widen(end), checked_cast(call, weight, working_dtype(dtype))), dtype);
}

Tensor addcmul(const Tensor& x, const Tensor& a, const Tensor& b, const Number& value) {
  const Call call{"addcmul", {x, a, b}};
  const DType dtype = result_type(call.operands);
  require_arithmetic(call, dtype);
  require_broadcast(call);
  const auto working = [&](const Tensor& operand) { return widen(to(operand, dtype)); };
  const Tensor factor = checked_cast(call, value, working_dtype(dtype));
  return to(working(x) + scaled(working(a), factor) * working(b), dtype);
}

Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value) {
  const Call call{"masked_fill", {x, mask, value}};
  call.require(mask.dtype() == DType::boolean, "the mask must be boolean");
  call.require(value.tensor().rank() == 0, "the value must have rank 0");
  require_broadcast(call);
  return where(mask, checked_cast(call, value, x.dtype()), x);
}

}  // namespace assay::engine

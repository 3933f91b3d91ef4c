#include "assay/engine/ops/ternary.hpp"

#include <algorithm>

#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/elementwise.hpp"

namespace assay::engine {
namespace {

/// `bound` where `reaches(x, bound)` or it is NaN, and `x` elsewhere.
template <class Reaches>
Tensor limited(const Tensor& x, const Operand& bound, Reaches) {
  static const Elementwise binds{"clamp", Typing::predicate,
                                 on_elements<std::int64_t, float, double>([](auto a, auto b) {
                                   return Reaches{}(a, b) || std::isnan(b);
                                 })};
  const Tensor limit = to(bound.tensor(), x.dtype());
  return where(binds(x, limit), limit, x);
}

}  // namespace

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  static const Kernel kernel = on_elements<std::int64_t, float, double, Complex>(
      [](auto chosen, auto x, auto y) { return chosen != decltype(chosen){} ? x : y; });
  static const Rule rule = elementwise_rule(
      {zero_partial, [](const Saved& s, const Tensor& d) { return where(s.inputs[0], d, 0); },
       [](const Saved& s, const Tensor& d) { return where(s.inputs[0], 0, d); }});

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

  Tensor y = to(x, dtype);
  if (low) y = limited(y, *low, std::less_equal{});
  if (high) y = limited(y, *high, std::greater_equal{});
  return y;
}

}  // namespace assay::engine

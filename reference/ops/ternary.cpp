#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

/// The operands in their common dtype, which numbers among them must fit.
std::vector<Array> promoted(std::vector<Array> operands) {
  const DType dtype = common_dtype(operands);
  for (Array& operand : operands) {
    if (operand.is_number) specify_only_if_it_fits(operand, dtype);
    operand = cast(operand, dtype);
  }
  return operands;
}

Array mask_of(const Call& call, std::string_view parameter) {
  Array mask = call.array(parameter);
  if (mask.dtype == DType::u8) throw NotModelled("a u8 mask, which PyTorch is giving up");
  require(mask.dtype == DType::boolean, "mask.dtype", "the {} is {}, not bool", parameter,
          mask.type());
  return mask;
}

Array where(const Call& call) {
  const Array condition = mask_of(call, "condition");
  const std::vector<Array> sides = promoted({call.input(), call.array("other")});
  return zip({condition, sides[0], sides[1]}, sides[0].dtype,
             [](Scalars x) { return x[0].centre() != 0 ? x[1] : x[2]; });
}

/// min(max(x, low), high). Equal bounds make it constant in x, so x has no kink there.
Scalar between(Scalars operands) {
  const Scalar x = operands[0], low = operands[1], high = operands[2];
  const bool pinned =
      low.ball().is_exact() && high.ball().is_exact() && low.centre() == high.centre();
  if (pinned && x.centre() == low.centre()) return select_over(minimum(low, high), x);
  return minimum(maximum(x, low), high);
}

Array clamp(const Call& call) {
  std::vector<Array> operands{call.input()};
  for (const char* bound : {"min", "max"}) {
    if (call.has(bound)) operands.push_back(call.array(bound));
  }
  require(operands.size() > 1, "clamp.bounds", "it needs min or max");
  require(operands[1].is_number == operands.back().is_number, "clamp.bounds",
          "its bounds must both be numbers or both be tensors");
  const bool tensor_bound = operands.size() == 2 && !operands[1].is_number;
  operands = promoted(operands);
  const DType dtype = operands[0].dtype;
  require_dtype(dtype, tensor_bound ? Dtypes::ordered : Dtypes::real_numeric);
  if (operands.size() == 3) return zip(operands, dtype, between);
  return zip(operands, dtype, call.has("min") ? largest : smallest);
}

/// a + w·(b - a)
Scalar interpolate(Scalars x) { return allow::either_end(x[0] + x[2] * (x[1] - x[0]), x); }

Array lerp(const Call& call) {
  const Array a = call.input(), b = call.array("end"), weight = call.array("weight");
  require_same_dtype(a, b);
  require_dtype(a.dtype, Dtypes::inexact);
  if (weight.is_number) {
    specify_only_if_it_fits(weight, a.dtype);
  } else if (weight.rank() == 0 && weight.dtype != a.dtype) {
    throw NotModelled("a weight of rank 0 and another dtype");
  } else {
    require_same_dtype(a, weight);
  }
  return zip({a, b, cast_or_keep(weight, a.dtype)}, a.dtype, interpolate);
}

Array addcmul(const Call& call) {
  std::vector<Array> operands{call.input(), call.array("tensor1"), call.array("tensor2")};
  const DType dtype = common_dtype(operands);
  require_dtype(dtype, Dtypes::numeric);
  for (Array& operand : operands) operand = cast_or_keep(operand, dtype);
  const Scalar value = coefficient(call, "value", dtype);
  return zip(operands, dtype, [&](Scalars x) { return x[0] + value * x[1] * x[2]; });
}

Array masked_fill(const Call& call) {
  const Array input = call.input(), mask = mask_of(call, "mask");
  const Scalar value = fill_value(call.array("value"), input.dtype);
  return zip({input, mask}, input.dtype,
             [&](Scalars x) { return x[1].centre() != 0 ? value : x[0]; });
}

}  // namespace

std::vector<Definition> ternary_operators() {
  return {{"where", where},
          {"clamp", clamp},
          {"lerp", lerp},
          {"addcmul", addcmul},
          {"masked_fill", masked_fill}};
}

}  // namespace assay::reference

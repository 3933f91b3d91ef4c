#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

/// The operands in their common dtype, which numbers among them must fit.
std::vector<Array> promoted(std::vector<Array> operands) {
  const DType dtype = common_dtype(operands);
  for (Array& operand : operands) {
    specify_only_if_it_fits(operand, dtype);
    operand = cast(operand, dtype);
  }
  return operands;
}

Array where(const Call& call) {
  const Array condition = call.array("condition");
  require(condition.dtype == DType::boolean, "where.condition", "the condition is {}, not bool",
          condition.type());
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

}  // namespace

std::vector<Definition> ternary_operators() { return {{"where", where}, {"clamp", clamp}}; }

}  // namespace assay::reference

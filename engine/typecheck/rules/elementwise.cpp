#include <algorithm>

#include "assay/engine/tensor/promotion.hpp"
#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

using enum Dtypes;
using ResultDtype = DType (*)(DType);

DType same(DType dtype) { return dtype; }
DType as_bool(DType) { return DType::boolean; }
DType as_number(DType dtype) { return dtype == DType::boolean ? DType::i64 : dtype; }
DType as_angle(DType dtype) { return part_dtype(as_inexact(dtype)); }

Results combined(Inference& in, const std::vector<Shaped>& operands, Dtypes allowed,
                 ResultDtype result = same) {
  const DType dtype = common_dtype(operands);
  require_dtype(dtype, allowed);
  return {result(dtype), in.broadcast(operands)};
}

std::vector<Shaped> pair_of(const Inference& in) {
  return {in.first(), in.of(in.step.arguments[1])};
}

TypeRule unary(Dtypes allowed, ResultDtype result = same) {
  return [=](Inference& in) { return combined(in, {in.first()}, allowed, result); };
}

TypeRule binary(Dtypes allowed, ResultDtype result = same) {
  return [=](Inference& in) { return combined(in, pair_of(in), allowed, result); };
}

Results round(Inference& in) {
  return unary(in.integer("decimals") == 0 ? real_numeric : floating)(in);
}
Results to(Inference& in) { return {in.dtype_or(DType::f32), in.first().dims}; }

Results compose(Inference& in) {
  const std::vector<Shaped> parts = pair_of(in);
  require_same_dtype(parts[0], parts[1]);
  require(parts[0].dtype != DType::bf16, "no complex dtype has parts of bf16", Code::dtype);
  return combined(in, parts, floating, [](DType part) { return promote(part, DType::c32); });
}

Results add(Inference& in) {
  const DType dtype = common_dtype(pair_of(in));
  const DType alpha = in.operand("alpha").dtype;
  require(alpha == DType::boolean ? dtype == alpha
                                  : alpha == DType::i64 || category(alpha) <= category(dtype),
          "alpha cannot scale this dtype", Code::dtype);
  return binary(any)(in);
}

Results sub(Inference& in) {
  for (const Shaped& operand : pair_of(in)) require_dtype(operand.dtype, numeric);
  return add(in);
}

Results div(Inference& in) {
  return (in.has("rounding_mode") ? binary(real_numeric) : binary(any, as_inexact))(in);
}

Results pow(Inference& in) {
  const std::vector<Shaped> pair = pair_of(in);
  require(!pair[0].number || !pair[1].number, "it needs a tensor");
  require(!pair[1].number || is_inexact(common_dtype(pair)) || as_double(*pair[1].number) >= 0,
          "an integer has no negative power");
  return combined(in, pair, pair[0].number || pair[1].number ? any : numeric);
}

Results ldexp(Inference& in) {
  const Shaped exponent = in.operand("other");
  if (is_floating(in.first().dtype) && !exponent.number) require_dtype(exponent.dtype, numeric);
  return binary(any, as_inexact)(in);
}

Shaped mask_of(const Inference& in, std::string_view parameter) {
  Shaped mask = in.operand(parameter);
  require(mask.dtype == DType::boolean || mask.dtype == DType::u8, "a mask must be bool",
          Code::dtype);
  return mask;
}

Results where(Inference& in) {
  const Shaped a = in.operand("input");
  const Shaped b = in.operand("other");
  return {common_dtype({a, b}), in.broadcast({mask_of(in, "condition"), a, b})};
}

Results clamp(Inference& in) {
  std::vector<Shaped> operands{in.first()};
  for (const char* bound : {"min", "max"}) {
    if (in.has(bound)) operands.push_back(in.operand(bound));
  }
  require(operands.size() > 1, "it needs min or max");
  require(!operands[1].number == !operands.back().number,
          "its bounds must both be numbers or both be tensors");
  return combined(in, operands,
                  operands.size() == 2 && !operands[1].number ? ordered : real_numeric);
}

Results lerp(Inference& in) {
  const std::vector<Shaped> operands{in.first(), in.operand("end"), in.operand("weight")};
  require_same_dtype(operands[0], operands[1]);
  if (operands[2].rank() > 0) require_same_dtype(operands[0], operands[2]);
  require_dtype(operands[0].dtype, inexact);
  return {operands[0].dtype, in.broadcast(operands)};
}

Results addcmul(Inference& in) {
  return combined(in, {in.first(), in.operand("tensor1"), in.operand("tensor2")}, numeric);
}

Results masked_fill(Inference& in) {
  require_rank(in.operand("value"), 0, 0);
  return {in.first().dtype, in.broadcast({in.first(), mask_of(in, "mask")})};
}

}  // namespace

void add_elementwise_rules(TypeRules& rules) {
  add_rows(rules,
           {
               {{"reciprocal", "sqrt",  "rsqrt", "exp",   "exp2",  "expm1", "log",     "log2",
                 "log10",      "log1p", "sin",   "cos",   "tan",   "asin",  "acos",    "atan",
                 "sinh",       "cosh",  "tanh",  "asinh", "acosh", "atanh", "sigmoid", "sinc"},
                unary(any, as_inexact)},
               {{"erf", "erfc", "logit", "erfinv", "lgamma", "digamma", "i0"},
                unary(ordered, as_inexact)},
               {{"floor", "ceil", "trunc", "relu", "hardtanh"}, unary(real_numeric)},
               {{"frac", "gelu", "mish", "logsigmoid", "softplus", "leaky_relu", "elu",
                 "hardsigmoid", "hardswish", "softshrink"},
                unary(floating)},
               {{"silu"}, unary(inexact)},
               {{"abs"}, unary(numeric, part_dtype)},
               {{"neg"}, unary(numeric)},
               {{"sign"}, unary(ordered)},
               {{"square"}, unary(any, as_number)},
               {{"round"}, round},
               {{"isnan", "isinf", "isfinite", "logical_not"}, unary(any, as_bool)},
               {{"eq", "ne", "logical_and", "logical_or", "logical_xor"}, binary(any, as_bool)},
               {{"lt", "le", "gt", "ge"}, binary(ordered, as_bool)},
               {{"bitwise_not"}, unary(integral)},
               {{"bitwise_and", "bitwise_or", "bitwise_xor"}, binary(integral)},
               {{"bitwise_left_shift", "bitwise_right_shift"}, binary(integer)},
               {{"conj", "contiguous"}, unary(any)},
               {{"real"}, unary(any, part_dtype)},
               {{"imag"}, unary(complex, part_dtype)},
               {{"angle"}, unary(any, as_angle)},
               {{"complex"}, compose},
               {{"to"}, to},
               {{"add"}, add},
               {{"sub"}, sub},
               {{"mul"}, binary(any)},
               {{"div"}, div},
               {{"pow"}, pow},
               {{"floor_divide", "remainder", "fmod"}, binary(real_numeric)},
               {{"atan2", "xlogy", "copysign"}, binary(ordered, as_inexact)},
               {{"maximum", "minimum", "fmax", "fmin"}, binary(ordered)},
               {{"hypot"}, binary(floating)},
               {{"logaddexp"}, binary(inexact)},
               {{"ldexp"}, ldexp},
               {{"where"}, where},
               {{"clamp"}, clamp},
               {{"lerp"}, lerp},
               {{"addcmul"}, addcmul},
               {{"masked_fill"}, masked_fill},
           });
}

}  // namespace assay::engine::types

// Sums, products, quotients and remainders.

#include "assay/engine/kernels/division.hpp"
#include "assay/engine/ops/arguments.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

bool is_one(const Number& alpha) { return alpha == Number{std::int64_t{1}}; }

/// a + factor · b in one pass, for a constant factor.
Tensor scaled_sum(const Tensor& a, const Tensor& b, const Tensor& factor) {
  static const Elementwise op{
      "add",
      Typing::common,
      on_wrapping([](auto x, auto y, auto k) { return x + k * y; }),
      {unit_partial, [](const Saved& s, const Tensor& d) { return d * s.inputs[2]; }, zero_partial},
      Saves::inputs};
  return op(a, b, factor);
}

/// a ± alpha · b, rounded once in 16 bits.
Tensor combine_scaled(const Call& call, bool subtracts, const Number& alpha) {
  const Operand& a = call.operands[0];
  const Operand& b = call.operands[1];
  const DType dtype = result_type(call.operands);
  call.require(category(alpha) != Category::boolean || dtype == DType::boolean,
               "a boolean alpha needs a boolean result");
  call.require(category(alpha) <= std::max(category(dtype), Category::integer),
               "alpha is of a higher category than the result");
  call.require_defined(dtype != DType::c32, dtype);
  require_fits(call, alpha, dtype);
  require_broadcast(call);
  const auto working = [&](const Operand& x) { return widen(to(x.tensor(), dtype)); };
  return to(scaled_sum(working(a), working(b), subtracts ? -working(alpha) : working(alpha)),
            dtype);
}

Tensor true_quotient(const Operand& a, const Operand& b) {
  static const Elementwise op{"div",
                              Typing::inexact,
                              on_inexact(std::divides{}),
                              {[](const Saved& s, const Tensor& d) { return d / s.inputs[1]; },
                               [](const Saved& s, const Tensor& d) {
                                 return -d * (s.inputs[0] / s.inputs[1] / s.inputs[1]);
                               }}};
  return op(a, b);
}

Elementwise floored_division(std::string_view name) {
  return {name,
          Typing::numeric,
          on_ordered([](auto x, auto y) { return floored_quotient(x, y); }),
          {zero_partial, zero_partial}};
}

/// A remainder is a - q · b, with q piecewise constant.
Partial divisor_partial(Rounding rounding) {
  return [rounding](const Saved& s, const Tensor& d) {
    return -d * div(s.inputs[0].detached(), s.inputs[1].detached(), rounding);
  };
}

}  // namespace

Tensor add(const Operand& a, const Operand& b, const Number& alpha) {
  static const Elementwise op{"add",
                              Typing::common,
                              on_wrapping(std::plus{}),
                              {unit_partial, unit_partial},
                              Saves::nothing};
  return is_one(alpha) ? op(a, b) : combine_scaled({"add", {a, b}}, false, alpha);
}

Tensor sub(const Operand& a, const Operand& b, const Number& alpha) {
  static const Elementwise op{"sub",
                              Typing::numeric,
                              on_wrapping(std::minus{}),
                              {unit_partial, [](const Saved&, const Tensor& d) { return -d; }},
                              Saves::nothing};
  if (a.dtype() == DType::boolean || b.dtype() == DType::boolean)
    Call{"sub", {a, b}}.require_defined(false, DType::boolean);
  return is_one(alpha) ? op(a, b) : combine_scaled({"sub", {a, b}}, true, alpha);
}

Tensor mul(const Operand& a, const Operand& b) {
  static const Elementwise op{"mul",
                              Typing::common,
                              on_wrapping(std::multiplies{}),
                              {[](const Saved& s, const Tensor& d) { return d * s.inputs[1]; },
                               [](const Saved& s, const Tensor& d) { return d * s.inputs[0]; }},
                              Saves::other_inputs};
  return op(a, b);
}

Tensor div(const Operand& a, const Operand& b, std::optional<Rounding> rounding) {
  static const Elementwise truncated{
      "div",
      Typing::numeric,
      on_ordered([](auto x, auto y) { return truncated_quotient(x, y); }),
      {zero_partial, zero_partial}};
  static const Elementwise floored = floored_division("div");
  if (!rounding) return true_quotient(a, b);
  return *rounding == Rounding::trunc ? truncated(a, b) : floored(a, b);
}

Tensor floor_divide(const Operand& a, const Operand& b) {
  static const Elementwise op = floored_division("floor_divide");
  return op(a, b);
}

Tensor remainder(const Operand& a, const Operand& b) {
  static const Elementwise op{"remainder",
                              Typing::numeric,
                              on_ordered([](auto x, auto y) { return floored_remainder(x, y); }),
                              {unit_partial, divisor_partial(Rounding::floor)}};
  return op(a, b);
}

Tensor fmod(const Operand& a, const Operand& b) {
  static const Elementwise op{"fmod",
                              Typing::numeric,
                              on_ordered([](auto x, auto y) { return truncated_remainder(x, y); }),
                              {unit_partial, divisor_partial(Rounding::trunc)}};
  return op(a, b);
}

}  // namespace assay::engine

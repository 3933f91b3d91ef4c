#include "assay/reference/array/promotion.hpp"

#include <algorithm>
#include <optional>

#include "assay/reference/scalar/casts.hpp"
#include "assay/reference/scalar/parts.hpp"

namespace assay::reference {
namespace {

bool follows_numpy(const Tape& tape) { return tape.assumptions().conventions.numpy_promotion; }

/// A number counts as the default dtype of its category.
DType counted_dtype(const Array& operand) {
  if (!operand.is_number || !is_inexact(operand.dtype)) return operand.dtype;
  const DType real = default_float(*operand.tape);
  return is_complex(operand.dtype) ? complex_dtype(real) : real;
}

int weakness(const Array& operand) {
  if (operand.is_number) return 2;
  return operand.rank() == 0 && !follows_numpy(*operand.tape) ? 1 : 0;
}

DType with_weaker(DType strong, DType weak) {
  if (category(weak) <= category(strong)) return strong;
  return is_floating(strong) ? complex_dtype(strong) : weak;
}

bool is_among(DType dtype, Dtypes allowed) {
  switch (allowed) {
    case Dtypes::any: return true;
    case Dtypes::numeric: return dtype != DType::boolean;
    case Dtypes::ordered: return !is_complex(dtype);
    case Dtypes::real_numeric: return dtype != DType::boolean && !is_complex(dtype);
    case Dtypes::integral: return !is_inexact(dtype);
    case Dtypes::integer: return category(dtype) == Category::integer;
    case Dtypes::inexact: return is_inexact(dtype);
    case Dtypes::floating: return is_floating(dtype);
  }
  return false;
}

}  // namespace

DType joint_dtype(DType a, DType b) {
  const DType low = std::ranges::min(a, b, {}, promotion_rank);
  const DType high = std::ranges::max(a, b, {}, promotion_rank);
  if (low == DType::u8 && high == DType::i8) return DType::i16;
  if (low == DType::f16 && high == DType::bf16) return DType::f32;
  if (is_floating(low) && is_complex(high))
    return complex_dtype(joint_dtype(low, part_dtype(high)));
  return high;
}

DType joint_dtype(const Tape& tape, DType a, DType b) {
  if (!follows_numpy(tape) || is_inexact(a) == is_inexact(b)) return joint_dtype(a, b);
  return joint_dtype(inexact_dtype(tape, a), inexact_dtype(tape, b));
}

DType default_float(const Tape& tape) { return follows_numpy(tape) ? DType::f64 : DType::f32; }

DType inexact_dtype(const Tape& tape, DType dtype) {
  if (is_inexact(dtype)) return dtype;
  if (!follows_numpy(tape) || dtype == DType::i16) return DType::f32;
  return byte_size(dtype) == 1 ? DType::f16 : DType::f64;
}

DType common_dtype(const std::vector<Array>& operands) {
  std::optional<DType> common;
  for (int level = 2; level >= 0; --level) {
    std::optional<DType> here;
    for (const Array& operand : operands) {
      if (weakness(operand) == level)
        here = joint_dtype(*operand.tape, here.value_or(counted_dtype(operand)),
                           counted_dtype(operand));
    }
    if (here) common = common ? with_weaker(*here, *common) : *here;
  }
  return common.value();
}

Array cast(const Array& x, DType dtype) {
  return map(x, dtype, [&](Scalar element) { return cast(element, dtype); });
}

Array cast_or_keep(const Array& x, DType dtype) {
  return map(x, dtype, [&](Scalar element) { return cast_or_keep(element, dtype); });
}

void require_dtype(DType dtype, Dtypes allowed) {
  require(is_among(dtype, allowed), "dtype", "it does not compute in {}", name(dtype));
  if (dtype == DType::c32) throw NotModelled("arithmetic in c32");
}

void specify_only_if_it_fits(const Array& operand, DType dtype) {
  if (dtype == DType::boolean) return;
  const Ball& number = operand.elements.front().ball();
  const auto fits = [&](Width part) {
    if (is_inexact(dtype))
      return !std::isfinite(part) || std::abs(part) <= float_format(dtype).largest();
    return part >= integer_range(dtype).lowest && part <= integer_range(dtype).highest;
  };
  if (!fits(number.centre) ||
      !(is_complex(dtype) ? fits(number.im.approximate()) : number.im.is_zero())) {
    throw NotModelled(fmt::format("a number that does not fit {}", name(dtype)));
  }
}

Scalar fill_value(const Array& value, DType dtype) {
  require(value.rank() == 0, "fill.rank", "the value is {}, but must have rank 0", value.type());
  specify_only_if_it_fits(value, dtype);
  return cast(value.elements.front(), dtype);
}

void require_same_dtype(const Array& a, const Array& b) {
  require(a.dtype == b.dtype, "dtype.mismatch", "{} and {} must have one dtype", a.type(),
          b.type());
}

}  // namespace assay::reference

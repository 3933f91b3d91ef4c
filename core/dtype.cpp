#include "assay/core/dtype.hpp"

#include <cassert>
#include <cmath>
#include <limits>

namespace assay {

double FloatFormat::largest() const { return std::ldexp(2 - 2 * unit_roundoff(), max_exponent); }
double FloatFormat::smallest_normal() const { return std::ldexp(1.0, min_exponent); }
double FloatFormat::smallest_subnormal() const {
  return std::ldexp(1.0, min_exponent - digits + 1);
}
double FloatFormat::unit_roundoff() const { return std::ldexp(1.0, -digits); }

std::string_view name(DType dtype) {
  static constexpr std::array<std::string_view, all_dtypes.size()> names{
      "bool", "u8", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64", "c32", "c64", "c128"};
  return names[static_cast<std::size_t>(dtype)];
}

std::optional<DType> dtype_named(std::string_view text) {
  for (const DType dtype : all_dtypes) {
    if (name(dtype) == text) return dtype;
  }
  return std::nullopt;
}

FloatFormat float_format(DType dtype) {
  assert(is_inexact(dtype));
  switch (part_dtype(dtype)) {
    case DType::f16: return {11, -14, 15};
    case DType::bf16: return {8, -126, 127};
    case DType::f32: return {24, -126, 127};
    default: return {53, -1022, 1023};
  }
}

IntegerRange integer_range(DType dtype) {
  assert(!is_inexact(dtype));
  if (dtype == DType::boolean) return {0, 1};
  if (dtype == DType::u8) return {0, 255};
  const std::int64_t highest =
      std::numeric_limits<std::int64_t>::max() >> (64 - 8 * byte_size(dtype));
  return {-highest - 1, highest};
}

std::string_view pytorch_name(DType dtype) {
  constexpr std::array<std::string_view, all_dtypes.size()> names{
      "bool",     "uint8",   "int8",    "int16",     "int32",     "int64",     "float16",
      "bfloat16", "float32", "float64", "complex32", "complex64", "complex128"};
  return names.at(static_cast<std::size_t>(dtype));
}

}  // namespace assay

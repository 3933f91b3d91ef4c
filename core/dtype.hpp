#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace assay {

enum class DType : std::uint8_t {
  boolean,
  u8,
  i8,
  i16,
  i32,
  i64,
  f16,
  bf16,
  f32,
  f64,
  c32,
  c64,
  c128,
};

inline constexpr std::array all_dtypes{
    DType::boolean, DType::u8,  DType::i8,  DType::i16, DType::i32, DType::i64, DType::f16,
    DType::bf16,    DType::f32, DType::f64, DType::c32, DType::c64, DType::c128};

enum class Category : std::uint8_t { boolean, integer, floating, complex };

/// An IEEE binary format. Normal numbers are 1.f · 2^e with e in [min_exponent, max_exponent].
struct FloatFormat {
  int digits;
  int min_exponent;
  int max_exponent;

  double largest() const;
  double smallest_normal() const;
  double smallest_subnormal() const;
  /// u = 2^-digits: the largest relative error of rounding to nearest.
  double unit_roundoff() const;
};

struct IntegerRange {
  std::int64_t lowest;
  std::int64_t highest;
};

constexpr Category category(DType dtype) {
  if (dtype == DType::boolean) return Category::boolean;
  if (dtype <= DType::i64) return Category::integer;
  return dtype <= DType::f64 ? Category::floating : Category::complex;
}

constexpr bool is_complex(DType dtype) { return category(dtype) == Category::complex; }
constexpr bool is_floating(DType dtype) { return category(dtype) == Category::floating; }
/// Floating or complex: the dtypes that round, and that have derivatives.
constexpr bool is_inexact(DType dtype) { return category(dtype) >= Category::floating; }
constexpr bool is_16_bit_float(DType dtype) { return dtype == DType::f16 || dtype == DType::bf16; }

inline constexpr std::array<std::int64_t, all_dtypes.size()> byte_sizes{1, 1, 1, 2, 4, 8, 2,
                                                                        2, 4, 8, 4, 8, 16};
constexpr std::int64_t byte_size(DType dtype) {
  return byte_sizes[static_cast<std::size_t>(dtype)];
}

/// The dtype of a complex number's parts. Any other dtype is its own part.
constexpr DType part_dtype(DType dtype) {
  if (dtype == DType::c32) return DType::f16;
  if (dtype == DType::c64) return DType::f32;
  return dtype == DType::c128 ? DType::f64 : dtype;
}

/// The name in the case notation: "bool", "f32", ...
std::string_view name(DType dtype);
std::optional<DType> dtype_named(std::string_view text);

/// The format of an inexact dtype, or of its parts.
FloatFormat float_format(DType dtype);
/// The values of an integer or boolean dtype.
IntegerRange integer_range(DType dtype);

/// Such as "bfloat16".
std::string_view pytorch_name(DType dtype);

}  // namespace assay

#pragma once

#include <array>
#include <bit>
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
  f8e4m3,
  f8e5m2,
};

/// Those that operators compute in.
inline constexpr std::array all_dtypes{
    DType::boolean, DType::u8,  DType::i8,  DType::i16, DType::i32, DType::i64, DType::f16,
    DType::bf16,    DType::f32, DType::f64, DType::c32, DType::c64, DType::c128};

enum class Category : std::uint8_t { boolean, integer, floating, complex };

/// An IEEE binary format. Normal numbers are 1.f · 2^e with e in [min_exponent, max_exponent].
struct FloatFormat {
  int digits;
  int min_exponent;
  int max_exponent;
  /// As in e4m3, the top exponent holds numbers too, and only its last pattern is NaN.
  bool lacks_infinity = false;

  double largest() const {
    return two_to(max_exponent) * (2 - two_to((lacks_infinity ? 2 : 1) - digits));
  }
  double smallest_normal() const { return two_to(min_exponent); }
  double smallest_subnormal() const { return smallest_normal() * two_to(1 - digits); }
  /// u = 2^-digits: the largest relative error of rounding to nearest.
  double unit_roundoff() const { return two_to(-digits); }

  /// For the exponent of a normal double.
  static double two_to(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  }
};

struct IntegerRange {
  std::int64_t lowest;
  std::int64_t highest;
};

struct DTypeFacts {
  DType dtype;
  std::string_view name, pytorch_name;
  Category category;
  std::int64_t bytes;
  /// Of two dtypes, the one of the higher rank is the common one, a few pairs aside.
  int rank;
  /// Of its parts, if it is complex.
  DType part;
  FloatFormat format{};
};

/// In the order of DType. The 8-bit floats are for storage and casts alone.
inline constexpr std::array<DTypeFacts, 15> dtype_table = [] {
  using enum DType;
  constexpr auto whole = Category::integer, real = Category::floating, complex = Category::complex;
  constexpr FloatFormat half{11, -14, 15}, single{24, -126, 127}, wide{53, -1022, 1023};
  return std::array<DTypeFacts, 15>{{
      {boolean, "bool", "bool", Category::boolean, 1, 0, boolean},
      {u8, "u8", "uint8", whole, 1, 1, u8},
      {i8, "i8", "int8", whole, 1, 2, i8},
      {i16, "i16", "int16", whole, 2, 3, i16},
      {i32, "i32", "int32", whole, 4, 4, i32},
      {i64, "i64", "int64", whole, 8, 5, i64},
      {f16, "f16", "float16", real, 2, 8, f16, half},
      {bf16, "bf16", "bfloat16", real, 2, 9, bf16, {8, -126, 127}},
      {f32, "f32", "float32", real, 4, 10, f32, single},
      {f64, "f64", "float64", real, 8, 11, f64, wide},
      {c32, "c32", "complex32", complex, 4, 12, f16, half},
      {c64, "c64", "complex64", complex, 8, 13, f32, single},
      {c128, "c128", "complex128", complex, 16, 14, f64, wide},
      {f8e4m3, "f8e4m3", "float8_e4m3fn", real, 1, 6, f8e4m3, {4, -6, 8, true}},
      {f8e5m2, "f8e5m2", "float8_e5m2", real, 1, 7, f8e5m2, {3, -14, 15}},
  }};
}();

inline constexpr std::array stored_dtypes = [] {
  std::array<DType, dtype_table.size()> dtypes{};
  for (std::size_t i = 0; i < dtypes.size(); ++i) dtypes[i] = dtype_table[i].dtype;
  return dtypes;
}();

constexpr const DTypeFacts& facts_of(DType dtype) {
  return dtype_table[static_cast<std::size_t>(dtype)];
}
constexpr Category category(DType dtype) { return facts_of(dtype).category; }
constexpr int promotion_rank(DType dtype) { return facts_of(dtype).rank; }

constexpr bool is_complex(DType dtype) { return category(dtype) == Category::complex; }
constexpr bool is_floating(DType dtype) { return category(dtype) == Category::floating; }
/// Floating or complex: the dtypes that round, and that have derivatives.
constexpr bool is_inexact(DType dtype) { return category(dtype) >= Category::floating; }
constexpr bool is_16_bit_float(DType dtype) { return dtype == DType::f16 || dtype == DType::bf16; }

constexpr bool is_8_bit_float(DType dtype) {
  return is_floating(dtype) && facts_of(dtype).bytes == 1;
}

inline constexpr std::array byte_sizes = [] {
  std::array<std::int64_t, all_dtypes.size()> sizes{};
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = dtype_table[i].bytes;
  return sizes;
}();
constexpr std::int64_t byte_size(DType dtype) { return facts_of(dtype).bytes; }

/// The dtype of a complex number's parts. Any other dtype is its own part.
constexpr DType part_dtype(DType dtype) { return facts_of(dtype).part; }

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

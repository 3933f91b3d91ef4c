#include "assay/core/number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace assay {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
T load(const std::byte* element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

template <class T>
void store(T value, std::byte* element) {
  std::memcpy(element, &value, sizeof value);
}

double nearest_real(DType dtype, double x) {
  if (std::isinf(x) && float_format(dtype).lacks_infinity) return std::nan("");
  if (dtype == DType::f64 || x == 0 || !std::isfinite(x)) return x;
  if (dtype == DType::f32) return static_cast<float>(x);
  const FloatFormat format = float_format(dtype);
  const int last_place = std::max(std::ilogb(x), format.min_exponent) - format.digits + 1;
  const double rounded =
      std::rint(x * FloatFormat::two_to(-last_place)) * FloatFormat::two_to(last_place);
  if (std::abs(rounded) <= format.largest()) return rounded;
  return format.lacks_infinity ? std::nan("") : std::copysign(infinity, x);
}

std::int64_t nearest_integer(DType dtype, const Number& number) {
  const auto [lowest, highest] = integer_range(dtype);
  if (const auto* whole = std::get_if<std::int64_t>(&number))
    return std::clamp(*whole, lowest, highest);
  const double x = std::nearbyint(as_double(number));
  if (std::isnan(x)) return 0;
  if (x >= static_cast<double>(highest)) return highest;
  return x <= static_cast<double>(lowest) ? lowest : static_cast<std::int64_t>(x);
}

double decode_half(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double magnitude = fraction == 0 ? infinity : std::numeric_limits<double>::quiet_NaN();
  if (exponent == 0) magnitude = fraction * 0x1p-24;
  if (exponent > 0 && exponent < 31)
    magnitude = (1024 + fraction) * FloatFormat::two_to(exponent - 25);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

/// `x` is already a value of the format.
std::uint16_t encode_half(double x) {
  const int sign = std::signbit(x) ? 0x8000 : 0;
  if (!std::isfinite(x)) return sign | (std::isnan(x) ? 0x7e00 : 0x7c00);
  const int exponent = x == 0 ? -14 : std::max(std::ilogb(x), -14);
  return sign | (((exponent + 14) << 10) +
                 static_cast<int>(std::abs(x) * FloatFormat::two_to(10 - exponent)));
}

double decode_real(DType dtype, const std::byte* element) {
  switch (dtype) {
    case DType::f16: return decode_half(load<std::uint16_t>(element));
    case DType::bf16:
      return std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(element)} << 16);
    // Both are the top of an f16. In e4m3 the exponent has a bit less, and a bias of 7 for 15.
    case DType::f8e5m2: return decode_half(load<std::uint8_t>(element) << 8);
    case DType::f8e4m3: {
      const int bits = load<std::uint8_t>(element);
      return (bits & 127) == 127 ? std::nan("")
                                 : 256 * decode_half((bits & 128) << 8 | (bits & 127) << 7);
    }
    case DType::f32: return load<float>(element);
    default: return load<double>(element);
  }
}

void encode_real(DType dtype, double x, std::byte* element) {
  const auto single = static_cast<float>(x);
  switch (dtype) {
    case DType::f16: return store(encode_half(x), element);
    case DType::bf16:
      return store<std::uint16_t>(std::bit_cast<std::uint32_t>(single) >> 16, element);
    case DType::f8e5m2: return store<std::uint8_t>(encode_half(x) >> 8, element);
    case DType::f8e4m3: {
      const int bits = encode_half(x / 256);
      return store<std::uint8_t>(std::isnan(x) ? 127 : (bits >> 8 & 128) | (bits >> 7 & 127),
                                 element);
    }
    case DType::f32: return store(single, element);
    default: return store(x, element);
  }
}

bool identical_reals(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

std::string real_text(DType dtype, double x) {
  if (std::isnan(x)) return "nan";
  if (x == 0) return std::signbit(x) ? "-0.0" : "0";
  // Whole numbers keep all their digits: 49984 in f16 should not read 49980.
  if (dtype == DType::f64 || std::isinf(x) || (x == std::trunc(x) && std::abs(x) < 1e9)) {
    return fmt::format("{}", x);
  }
  for (int digits = 1;; ++digits) {
    const double shortened = std::strtod(fmt::format("{:.{}g}", x, digits).c_str(), nullptr);
    if (nearest_real(dtype, shortened) == x) return fmt::format("{}", shortened);
  }
}

}  // namespace

std::complex<double> as_complex(const Number& number) {
  if (const auto* z = std::get_if<std::complex<double>>(&number)) return *z;
  if (const auto* x = std::get_if<double>(&number)) return *x;
  if (const auto* whole = std::get_if<std::int64_t>(&number)) return static_cast<double>(*whole);
  return std::get<bool>(number) ? 1.0 : 0.0;
}

bool identical(const Number& a, const Number& b) {
  if (a.index() != b.index()) return false;
  if (category(a) < Category::floating) return a == b;
  return identical_reals(as_complex(a).real(), as_complex(b).real()) &&
         identical_reals(as_complex(a).imag(), as_complex(b).imag());
}

Number nearest(DType dtype, const Number& number) {
  const std::complex<double> z = as_complex(number);
  const DType part = part_dtype(dtype);
  switch (category(dtype)) {
    case Category::boolean: return z != 0.0;
    case Category::integer: return nearest_integer(dtype, number);
    case Category::floating: return nearest_real(dtype, z.real());
    default: return std::complex(nearest_real(part, z.real()), nearest_real(part, z.imag()));
  }
}

Number decode(DType dtype, const std::byte* element) {
  switch (dtype) {
    case DType::boolean: return *element != std::byte{0};
    case DType::u8: return std::int64_t{load<std::uint8_t>(element)};
    case DType::i8: return std::int64_t{load<std::int8_t>(element)};
    case DType::i16: return std::int64_t{load<std::int16_t>(element)};
    case DType::i32: return std::int64_t{load<std::int32_t>(element)};
    case DType::i64: return load<std::int64_t>(element);
    default: break;
  }
  const DType part = part_dtype(dtype);
  if (part == dtype) return decode_real(dtype, element);
  return std::complex(decode_real(part, element), decode_real(part, element + byte_size(part)));
}

void encode(DType dtype, const Number& number, std::byte* element) {
  static_assert(std::endian::native == std::endian::little);
  const Number value = nearest(dtype, number);
  if (dtype == DType::boolean) return store(std::get<bool>(value), element);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    std::memcpy(element, whole, byte_size(dtype));
    return;
  }
  const DType part = part_dtype(dtype);
  encode_real(part, as_complex(value).real(), element);
  if (part != dtype) encode_real(part, as_complex(value).imag(), element + byte_size(part));
}

std::string element_text(DType dtype, const Number& number) {
  if (const auto* flag = std::get_if<bool>(&number)) return *flag ? "true" : "false";
  if (const auto* whole = std::get_if<std::int64_t>(&number)) return std::to_string(*whole);
  const DType part = part_dtype(dtype);
  std::string real = real_text(part, as_double(number));
  if (category(number) == Category::floating) return real;
  const std::string imaginary = real_text(part, as_complex(number).imag());
  return fmt::format("{}{}{}j", real, imaginary.starts_with('-') ? "" : "+", imaginary);
}

std::string number_text(const Number& number) {
  const std::string text = element_text(DType::c128, number);
  const bool reads_as_integer = text.find_first_not_of("-0123456789") == std::string::npos;
  return category(number) == Category::floating && reads_as_integer ? text + ".0" : text;
}

}  // namespace assay

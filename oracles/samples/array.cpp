#include "assay/oracles/samples/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace assay::oracles {
namespace {

struct NamedEncoding {
  Encoding encoding;
  std::string_view spelling;
};

const std::vector<NamedEncoding>& encodings() {
  static const std::vector<NamedEncoding> all = [] {
    std::vector<NamedEncoding> found;
    found.reserve(dtype_table.size());
    for (const DTypeFacts& facts : dtype_table) {
      found.push_back({{facts.name, facts.category, static_cast<int>(byte_size(facts.part)),
                        facts.format, facts.dtype <= DType::u8},
                       facts.pytorch_name});
    }
    found.push_back({{"u16", Category::integer, 2, {}, true}, "uint16"});
    found.push_back({{"u32", Category::integer, 4, {}, true}, "uint32"});
    found.push_back({{"u64", Category::integer, 8, {}, true}, "uint64"});
    found.push_back({{"e4m3fnuz", Category::floating, 1, {4, -7, 7}}, "float8_e4m3fnuz"});
    found.push_back({{"e5m2fnuz", Category::floating, 1, {3, -15, 15}}, "float8_e5m2fnuz"});
    found.push_back({{"e8m0", Category::floating, 1, {1, -127, 127}}, "float8_e8m0fnu"});
    // Two numbers share a byte, so it travels as an integer. Its format is that of each half.
    found.push_back({{"e2m1x2", Category::integer, 1, {2, 0, 2}, true}, "float4_e2m1fn_x2"});
    return found;
  }();
  return all;
}

/// Calls `visit` with a value of the C++ type that holds an integer's bits.
template <class Visit>
void with_integer_type(const Encoding& type, const Visit& visit) {
  switch (type.is_unsigned ? type.bytes : -type.bytes) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    case 8: return visit(std::uint64_t{});
    case -1: return visit(std::int8_t{});
    case -2: return visit(std::int16_t{});
    case -4: return visit(std::int32_t{});
    default: return visit(std::int64_t{});
  }
}

/// A format of 8 or 16 bits, whose exponent and mantissa are the top bits of a scaled double's.
class ShortFloat {
 public:
  explicit ShortFloat(const Encoding& type)
      : format_(type.format),
        shift_(53 - format_.digits),
        sign_(1U << (8 * type.bytes - 1)),
        scale_(std::ldexp(1.0, 1022 + format_.min_exponent)),
        largest_(magnitude_code(format_.largest())),
        has_one_zero_(type.name.ends_with("fnuz")) {}

  double value(unsigned code) const {
    if (has_one_zero_ && code == sign_) return NAN;
    const unsigned rest = code & (sign_ - 1);
    const double size = rest <= largest_
                            ? std::bit_cast<double>(std::uint64_t{rest} << shift_) * scale_
                        : rest == largest_ + 1 && !format_.lacks_infinity ? HUGE_VAL
                                                                          : NAN;
    return (code & sign_) != 0 ? -size : size;
  }

  unsigned code(double x) const {
    if (has_one_zero_ && !std::isfinite(x)) return sign_;
    if (std::isnan(x)) return sign_ - 1;
    const double size = rounded_to(format_, std::min(std::abs(x), format_.largest()));
    if (has_one_zero_ && size == 0) return 0;
    return (std::signbit(x) ? sign_ : 0) | (std::isinf(x) ? largest_ + 1 : magnitude_code(size));
  }

 private:
  unsigned magnitude_code(double size) const {
    return static_cast<unsigned>(std::bit_cast<std::uint64_t>(size / scale_) >> shift_);
  }

  FloatFormat format_;
  int shift_;
  unsigned sign_;
  double scale_;
  unsigned largest_;
  /// The code of -0 is then the only NaN, and there is no infinity.
  bool has_one_zero_;
};

/// e8m0 holds 2^(code - 127), and NaN at 255. It has no sign and no zero.
bool is_exponent(const Encoding& type) { return type.format.digits == 1; }

double power_of(int code) { return code == 255 ? NAN : FloatFormat::two_to(code - 127); }

int exponent_code(double x) {
  if (!std::isfinite(x)) return 255;
  return 127 + std::ilogb(std::clamp(std::abs(x), 0x1p-127, 0x1p127) * 4 / 3);
}

template <class Stored, class Convert>
void read_as(const std::byte* data, std::size_t first, std::span<double> values, Convert convert) {
  const Stored* stored = reinterpret_cast<const Stored*>(data) + first;
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = convert(stored[i]);
}

template <class Stored, class Convert>
void write_as(std::byte* data, std::size_t first, std::span<const double> values, Convert convert) {
  Stored* stored = reinterpret_cast<Stored*>(data) + first;
  for (std::size_t i = 0; i < values.size(); ++i)
    stored[i] = static_cast<Stored>(convert(values[i]));
}

float saturated(double x, double largest) {
  const double size = std::abs(x);
  return static_cast<float>(size > largest && size != HUGE_VAL ? std::copysign(largest, x) : x);
}

bool is_bf16(const Encoding& type) { return type.format.digits == 8; }

}  // namespace

const Encoding& Encoding::widened() const {
  return !is_inexact() ? *this : of(parts() == 2 ? DType::c128 : DType::f64);
}

const Encoding& Encoding::of(DType dtype) {
  return encodings()[static_cast<std::size_t>(dtype)].encoding;
}

const Encoding& Encoding::named(std::string_view name) {
  const std::string_view last = name.substr(name.rfind('.') + 1);
  for (const auto& [encoding, spelling] : encodings()) {
    if (last == encoding.name || last == spelling) return encoding;
  }
  std::vector<std::string_view> names;
  for (const NamedEncoding& each : encodings()) names.push_back(each.encoding.name);
  throw std::runtime_error(fmt::format("unknown dtype '{}': use {}", name, fmt::join(names, ", ")));
}

/// Adding a power of two pushes the digits that must go out of the double.
double rounded_to(const FloatFormat& format, double x) {
  if (format.digits >= 53 || !(std::abs(x) < 0x1p900)) return x;
  const auto power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) & 0x7ff0000000000000);
  const double push =
      std::max(power, format.smallest_normal()) * FloatFormat::two_to(53 - format.digits);
  return std::copysign((std::abs(x) + push) - push, x);
}

Array Array::of(Literal& literal) {
  return {&Encoding::of(literal.dtype), literal.shape, literal.storage.data()};
}

Literal Array::literal() const {
  const std::optional<DType> dtype = dtype_named(type->name);
  if (!dtype) throw std::runtime_error(fmt::format("only a Python kernel takes {}", type->name));
  return {*dtype, shape, Layout::dense(shape), {data, data + bytes()}};
}

Shape Array::part_shape() const {
  Shape whole = shape;
  if (type->parts() == 2) whole.push_back(2);
  return whole;
}

std::string Array::type_text() const { return std::string(type->name) + shape_text(shape); }

std::string Array::part_name(std::size_t part) const {
  Shape index(shape.size());
  auto rest = static_cast<std::int64_t>(part) / type->parts();
  for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
    index[axis] = rest % shape[axis];
  return (shape.empty() ? "" : shape_text(index)) + (type->parts() == 1 ? ""
                                                     : part % 2 == 0    ? ".real"
                                                                        : ".imag");
}

void Array::read(std::size_t first, std::span<double> values) const {
  const auto plain = [&]<class Stored>(Stored) {
    read_as<Stored>(data, first, values, [](Stored x) { return static_cast<double>(x); });
  };
  if (!type->is_inexact()) return with_integer_type(*type, plain);
  if (type->bytes >= 4) return type->bytes == 4 ? plain(float{}) : plain(double{});
  if (is_bf16(*type))
    return read_as<std::uint16_t>(data, first, values,
                                  [](std::uint32_t x) { return std::bit_cast<float>(x << 16); });
  if (is_exponent(*type)) return read_as<std::uint8_t>(data, first, values, power_of);
  const auto value = [codec = ShortFloat(*type)](unsigned code) { return codec.value(code); };
  if (type->bytes == 2) return read_as<std::uint16_t>(data, first, values, value);
  read_as<std::uint8_t>(data, first, values, value);
}

void Array::write(std::size_t first, std::span<const double> values) const {
  const auto plain = [&]<class Stored>(Stored) {
    write_as<Stored>(data, first, values, std::identity{});
  };
  if (!type->is_inexact()) return with_integer_type(*type, plain);
  if (type->bytes == 8) return plain(double{});
  const double largest = type->format.largest();
  if (type->bytes == 4)
    return write_as<float>(data, first, values, [&](double x) { return saturated(x, largest); });
  if (is_bf16(*type)) {
    return write_as<std::uint16_t>(data, first, values, [&](double x) {
      const auto bits = std::bit_cast<std::uint32_t>(saturated(x, largest));
      return x != x ? 0x7fc0U : (bits + 0x7fffU + (bits >> 16 & 1U)) >> 16;
    });
  }
  if (is_exponent(*type)) return write_as<std::uint8_t>(data, first, values, exponent_code);
  const auto code = [codec = ShortFloat(*type)](double x) { return codec.code(x); };
  if (type->bytes == 2) return write_as<std::uint16_t>(data, first, values, code);
  write_as<std::uint8_t>(data, first, values, code);
}

double Array::at(std::size_t part) const {
  double value = 0;
  read(part, {&value, 1});
  return value;
}

std::vector<double> Array::numbers() const {
  std::vector<double> values(count());
  read(0, values);
  return values;
}

std::vector<double> Array::some_numbers(std::size_t most) const {
  const std::size_t all = count(), step = all / most | 1;
  if (step == 1) return numbers();
  std::vector<double> values;
  for (std::size_t part = 0; part < all; part += step) values.push_back(at(part));
  return values;
}

std::vector<std::int64_t> Array::integers() const {
  std::vector<std::int64_t> values(count());
  with_integer_type(*type, [&]<class Stored>(Stored) {
    std::copy_n(reinterpret_cast<const Stored*>(data), values.size(), values.begin());
  });
  return values;
}

bool Array::has_same_bits(const Array& other) const {
  return type == other.type && shape == other.shape &&
         (bytes() == 0 || std::memcmp(data, other.data, bytes()) == 0);
}

double size_of(std::span<const double> values) {
  double top = 0, power = 0, count = 0;
  for (const double x : values) top = std::abs(x) < HUGE_VAL ? std::max(top, std::abs(x)) : top;
  if (top < 1e-300) return top;
  for (const double per_top = 1 / top; const double x : values) {
    if (!std::isfinite(x)) continue;
    power += (x * per_top) * (x * per_top);
    ++count;
  }
  return top * std::sqrt(power / count);
}

}  // namespace assay::oracles

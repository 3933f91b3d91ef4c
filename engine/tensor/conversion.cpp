#include "assay/engine/tensor/conversion.hpp"

#include <Eigen/Core>
#include <array>
#include <bit>
#include <complex>
#include <limits>
#include <tuple>
#include <utility>

#include <cstring>
#include "assay/engine/machine/vectors.hpp"

namespace assay::engine {
namespace {

struct ComplexHalf {
  using value_type = Eigen::half;
  Eigen::half real_part;
  Eigen::half imaginary_part;

  Eigen::half real() const { return real_part; }
  Eigen::half imag() const { return imaginary_part; }
};

/// An 8-bit float. It is rare, so it just searches its own values.
template <int digits, int bias, int finite_codes>
struct Byte {
  std::uint8_t bits;

  static float magnitude(int code) {
    const int exponent = code >> (digits - 1), fraction = code & ((1 << (digits - 1)) - 1);
    return std::ldexp(static_cast<float>(fraction + (exponent > 0 ? 1 << (digits - 1) : 0)),
                      std::max(exponent, 1) - bias - digits + 1);
  }

  /// The code after the last finite one is e5m2's infinity, and e4m3's NaN.
  explicit Byte(float value) : bits(std::signbit(value) ? 128 : 0) {
    int code = std::isnan(value) ? 127 : 0;
    for (; code < finite_codes; ++code) {
      const float middle = (magnitude(code) + magnitude(code + 1)) / 2;
      if (std::abs(value) < middle || (std::abs(value) == middle && code % 2 == 0)) break;
    }
    bits |= code;
  }

  explicit operator float() const {
    const int code = bits & 127;
    const float size = code < finite_codes ? magnitude(code) : code == 124 ? INFINITY : NAN;
    return bits < 128 ? size : -size;
  }
};
using E4m3 = Byte<4, 7, 127>;
using E5m2 = Byte<3, 15, 124>;

/// In the order of DType.
using Elements = std::tuple<bool, std::uint8_t, std::int8_t, std::int16_t, std::int32_t,
                            std::int64_t, Eigen::half, Eigen::bfloat16, float, double, ComplexHalf,
                            std::complex<float>, std::complex<double>, E4m3, E5m2>;

template <class T>
concept HasParts = requires(T value) { value.imag(); };

template <class T>
concept ShortFloat = std::same_as<T, Eigen::half> || std::same_as<T, Eigen::bfloat16> ||
                     std::same_as<T, E4m3> || std::same_as<T, E5m2>;

/// C++ leaves NaN and values out of range undefined. They give the lowest integer, as on x86.
std::int64_t truncated(double value) {
  if (std::abs(value) < 0x1p63) return static_cast<std::int64_t>(value);
  return std::numeric_limits<std::int64_t>::min();
}

template <class To, class From>
To converted(From value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (HasParts<To>) {
    using Part = typename To::value_type;
    if constexpr (HasParts<From>) {
      return {converted<Part>(value.real()), converted<Part>(value.imag())};
    } else {
      return {converted<Part>(value), Part(0.0F)};
    }
  } else if constexpr (HasParts<From> && std::same_as<To, bool>) {
    return converted<bool>(value.real()) || converted<bool>(value.imag());
  } else if constexpr (HasParts<From>) {
    return converted<To>(value.real());
  } else if constexpr (ShortFloat<From>) {
    return converted<To>(static_cast<float>(value));
  } else if constexpr (ShortFloat<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    return static_cast<To>(truncated(value));
  } else {
    return static_cast<To>(value);
  }
}

/// The dtypes that large tensors are worked in, or pass through.
template <class T>
concept Common = std::floating_point<T> || std::same_as<T, Eigen::bfloat16> ||
                 std::same_as<T, bool> || std::same_as<T, std::int64_t>;

/// Eigen's conversions of bf16 branch, and the compiler puts no branch in a vector.
template <Common To, Common From>
void convert_adjacent(const From* __restrict source, std::int64_t count, To* __restrict target) {
  using Bits [[gnu::may_alias]] = std::uint16_t;
  for (std::int64_t i = 0; i < count; ++i) {
    if constexpr (std::same_as<From, bool>) {
      target[i] = converted<To>(reinterpret_cast<const std::uint8_t*>(source)[i]);
    } else if constexpr (ShortFloat<From>) {
      const std::uint32_t bits = reinterpret_cast<const Bits*>(source)[i];
      target[i] = converted<To>(std::bit_cast<float>(bits << 16));
    } else if constexpr (ShortFloat<To>) {
      const auto value = static_cast<float>(source[i]);
      const auto bits = std::bit_cast<std::uint32_t>(value);
      const std::uint32_t to_even = bits + 0x7fff + (bits >> 16 & 1);
      const std::uint32_t quiet_nan = (bits & 0x80000000) | 0x7fc00000;
      reinterpret_cast<Bits*>(target)[i] = (std::isnan(value) ? quiet_nan : to_even) >> 16;
    } else {
      target[i] = converted<To>(source[i]);
    }
  }
}

template <class From, class To>
void convert(const std::byte* from, std::int64_t stride, std::int64_t count, std::byte* to) {
  const auto* source = reinterpret_cast<const From*>(from);
  auto* target = reinterpret_cast<To*>(to);
  if constexpr (Common<From> && Common<To>) {
    if (stride == 1 && count >= 16) {
      if constexpr (std::same_as<From, To>) {
        return void(std::memcpy(to, from, count * sizeof(To)));
      } else {
        return vectorised([=](auto) { convert_adjacent(source, count, target); });
      }
    }
    if (stride == 0 && count >= 16) {
      return vectorised(
          [=, value = converted<To>(*source)](auto) { std::fill_n(target, count, value); });
    }
  }
  for (std::int64_t i = 0; i < count; ++i) target[i] = converted<To>(source[i * stride]);
}

constexpr std::size_t dtype_count = stored_dtypes.size();

template <std::size_t... pair>
constexpr auto conversions(std::index_sequence<pair...>) {
  return std::array<Conversion, sizeof...(pair)>{
      convert<std::tuple_element_t<pair / dtype_count, Elements>,
              std::tuple_element_t<pair % dtype_count, Elements>>...};
}

}  // namespace

Conversion conversion(DType from, DType to) {
  static constexpr auto table = conversions(std::make_index_sequence<dtype_count * dtype_count>{});
  return table[static_cast<std::size_t>(from) * dtype_count + static_cast<std::size_t>(to)];
}

}  // namespace assay::engine

#pragma once

// Quotients and remainders of single elements.

#include <cmath>
#include <concepts>
#include <cstdint>

#include "assay/engine/kernels/kernel.hpp"

namespace assay::engine {

inline void require_divisor(std::int64_t b) {
  if (b == 0) throw UndefinedElement("integer division by zero");
}

/// The lowest integer divided by -1 traps in hardware. Here it wraps.
inline std::int64_t truncated_quotient(std::int64_t a, std::int64_t b) {
  require_divisor(b);
  return b == -1 ? static_cast<std::int64_t>(-static_cast<std::uint64_t>(a)) : a / b;
}

template <std::floating_point T>
T truncated_quotient(T a, T b) {
  return std::trunc(a / b);
}

inline std::int64_t truncated_remainder(std::int64_t a, std::int64_t b) {
  require_divisor(b);
  return b == -1 ? 0 : a % b;
}

template <std::floating_point T>
T truncated_remainder(T a, T b) {
  return std::fmod(a, b);
}

/// Whether the truncated quotient that leaves `rest` is one above the floor.
template <class T>
bool rounded_up(T rest, T b) {
  return rest != 0 && (rest < 0) != (b < 0);
}

template <class T>
T floored_remainder(T a, T b) {
  const T rest = truncated_remainder(a, b);
  return rounded_up(rest, b) ? rest + b : rest;
}

inline std::int64_t floored_quotient(std::int64_t a, std::int64_t b) {
  return truncated_quotient(a, b) - (rounded_up(truncated_remainder(a, b), b) ? 1 : 0);
}

/// floor(a / b) is one too high where a / b rounds up to an integer. The remainder is exact.
template <std::floating_point T>
T floored_quotient(T a, T b) {
  if (b == 0) return a / b;
  const double rest = std::fmod(a, b);
  return static_cast<T>(std::round((a - rest) / b) - (rounded_up<double>(rest, b) ? 1 : 0));
}

}  // namespace assay::engine

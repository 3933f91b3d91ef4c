#pragma once

// Kernels on SLEEF's vector functions. Only the engine's own sources can include this.

#include <sleef.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "assay/engine/kernels/kernel.hpp"

namespace assay::engine {

/// SLEEF 3.5 overflows early: exp just below log(max), and log1p near max.
inline constexpr int sleef_trusted_magnitude = 700;

template <std::floating_point T, class Vector, class Scalar>
Loop lane_loop(Vector vector, Scalar scalar) {
  return [=](const Blocks& blocks, std::int64_t count, std::byte* results) {
    using Lanes [[gnu::vector_size(16)]] = T;
    constexpr std::int64_t width = 16 / sizeof(T);
    const auto* x = reinterpret_cast<const T*>(blocks[0]);
    auto* y = reinterpret_cast<T*>(results);
    const auto compute = [&](std::int64_t start, std::int64_t used) {
      Lanes lanes{};
      std::memcpy(&lanes, x + start, used * sizeof(T));
      lanes = vector(lanes);
      std::memcpy(y + start, &lanes, used * sizeof(T));
    };
    // The tail is padded, so that a result does not depend on its position.
    const std::int64_t body = count - count % width;
    for (std::int64_t start = 0; start < body; start += width) compute(start, width);
    if (body < count) compute(body, count - body);
    for (std::int64_t i = 0; i < count; ++i) {
      if (std::abs(x[i]) > sleef_trusted_magnitude) y[i] = scalar(x[i]);
    }
  };
}

/// A real function of one operand. `scalar` serves the large arguments.
template <class Floats, class Doubles, class Scalar>
Kernel on_lanes(Floats four_floats, Doubles two_doubles, Scalar scalar) {
  Kernel kernel;
  kernel.define(DType::f32, lane_loop<float>(four_floats, scalar));
  kernel.define(DType::f64, lane_loop<double>(two_doubles, scalar));
  return kernel;
}

}  // namespace assay::engine

#pragma once

// Kernels on SLEEF's vector functions. Only the engine's own sources can include this.

#include <sleef.h>
#include <cmath>
#include <cstring>

#include "assay/engine/kernels/elements.hpp"

namespace assay::engine {

/// SLEEF 3.5 overflows early, and is not accurate on subnormal numbers.
template <std::floating_point T>
bool suits_lanes(T value) {
  return value == 0 || std::isnormal(value);
}

template <std::floating_point T, class Vector, class Scalar, std::size_t... operand>
Loop lane_loop(Vector vector, Scalar scalar, std::index_sequence<operand...>) {
  return [=](const Blocks& blocks, std::int64_t count, std::byte* results) {
    using Lanes [[gnu::vector_size(16)]] = T;
    constexpr std::int64_t width = 16 / sizeof(T);
    const std::array x{reinterpret_cast<const T*>(blocks[operand])...};
    auto* y = reinterpret_cast<T*>(results);
    const auto compute = [&](std::int64_t start, std::int64_t used) {
      const auto load = [&](const T* source) {
        Lanes lanes{};
        std::memcpy(&lanes, source + start, used * sizeof(T));
        return lanes;
      };
      const Lanes lanes = vector(load(x[operand])...);
      std::memcpy(y + start, &lanes, used * sizeof(T));
    };
    // The tail is padded, so that a result does not depend on its position.
    const std::int64_t body = count - count % width;
    for (std::int64_t start = 0; start < body; start += width) compute(start, width);
    if (body < count) compute(body, count - body);
    for (std::int64_t i = 0; i < count; ++i) {
      if (!(suits_lanes(y[i]) && ... && suits_lanes(x[operand][i]))) {
        y[i] = scalar(x[operand][i]...);
      }
    }
  };
}

/// A real function. `scalar` serves where an operand or the result is subnormal or not finite.
template <class Floats, class Doubles, class Scalar>
Kernel on_lanes(Floats four_floats, Doubles two_doubles, Scalar scalar) {
  constexpr std::make_index_sequence<arity<Scalar, double>> operands;
  Kernel kernel;
  kernel.define(DType::f32, lane_loop<float>(four_floats, scalar, operands));
  kernel.define(DType::f64, lane_loop<double>(two_doubles, scalar, operands));
  return kernel;
}

/// The same, where `scalar` also serves complex numbers.
template <class Floats, class Doubles, class Scalar>
Kernel analytic(Floats four_floats, Doubles two_doubles, Scalar scalar) {
  return on_lanes(four_floats, two_doubles, scalar) | on_elements<Complex>(scalar);
}

}  // namespace assay::engine

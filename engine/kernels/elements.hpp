#pragma once

// Kernels written as functions of single elements. On floats they run in vectors where they can.

#include <utility>

#include "assay/engine/kernels/kernel.hpp"
#include "assay/engine/kernels/lane_functions.hpp"
#include "assay/engine/kernels/lanes.hpp"

namespace assay::engine {

/// How many operands of type T the function takes.
template <class Function, class T>
constexpr std::size_t arity = std::invocable<Function, T>      ? 1
                              : std::invocable<Function, T, T> ? 2
                                                               : 3;

template <ComputeType T, class Function, std::size_t... operand>
Loop element_loop(Function function, std::index_sequence<operand...>) {
  return [function](const Blocks& blocks, std::int64_t count, std::byte* results) {
    const auto compute = [function, y = reinterpret_cast<T*>(results),
                          x = std::array{reinterpret_cast<const T*>(blocks[operand])...}](auto i) {
      y[i] = static_cast<T>(function(x[operand][i]...));
    };
    if constexpr (std::floating_point<T>) {
      vectorised([=](auto) { each_lane(count, compute); });
    } else {
      for (std::int64_t i = 0; i < count; ++i) compute(i);
    }
  };
}

template <ComputeType... Types, class Function>
Kernel on_elements(Function function) {
  Kernel kernel;
  (kernel.define(dtype_of<Types>,
                 element_loop<Types>(function, std::make_index_sequence<arity<Function, Types>>{})),
   ...);
  return kernel;
}

template <class Function>
Kernel on_reals(Function function) {
  return on_elements<float, double>(function);
}

template <class Function>
Kernel on_inexact(Function function) {
  return on_elements<float, double, Complex>(function);
}

/// For sums and products, which mean the same in every dtype and wrap in integers.
template <class Function>
Kernel on_wrapping(Function function) {
  return on_elements<std::uint64_t, float, double, Complex>(function);
}

/// For functions that need an order, which complex numbers lack.
template <class Function>
Kernel on_ordered(Function function) {
  return on_elements<std::int64_t, float, double>(function);
}

template <class Function>
Kernel on_all_elements(Function function) {
  return on_elements<std::int64_t, float, double, Complex>(function);
}

}  // namespace assay::engine

#pragma once

// Kernels written as Eigen expressions. Only the engine's own sources can include this.

#include <Eigen/Core>

#include "assay/engine/kernels/elements.hpp"

namespace assay::engine {

template <ComputeType T>
using Array = Eigen::Array<T, Eigen::Dynamic, 1>;
template <ComputeType T>
using Block = Eigen::Map<const Array<T>>;

template <ComputeType T, class Function, std::size_t... operand>
Loop array_loop(Function function, std::index_sequence<operand...>) {
  return [function](const Blocks& blocks, std::int64_t count, std::byte* results) {
    Eigen::Map<Array<T>>(reinterpret_cast<T*>(results), count) =
        function(Block<T>(reinterpret_cast<const T*>(blocks[operand]), count)...);
  };
}

template <ComputeType... Types, class Function>
Kernel on_arrays(Function function) {
  Kernel kernel;
  (kernel.define(
       dtype_of<Types>,
       array_loop<Types>(function, std::make_index_sequence<arity<Function, Block<Types>>>{})),
   ...);
  return kernel;
}

/// For sums and products, which mean the same in every dtype and wrap in integers.
template <class Function>
Kernel on_all_arrays(Function function) {
  return on_arrays<std::uint64_t, float, double, Complex>(function);
}

}  // namespace assay::engine

#pragma once

#include <optional>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// Without a `dtype` it is bool, i64, f32 or c64, after the kind of `value`.
Tensor full(const Shape& shape, const Number& value, std::optional<DType> dtype = {});
/// start, start + step, ... short of `end`. Without `end`, it counts from 0 to `start`.
/// The dtype is i64 by default if all three are integers, and f32 if not.
Tensor arange(const Number& start, const std::optional<Number>& end = {},
              const Number& step = std::int64_t{1}, std::optional<DType> dtype = {});
/// `steps` evenly spaced values, both ends included.
Tensor linspace(const Number& start, const Number& end, std::int64_t steps,
                std::optional<DType> dtype = {});
Tensor eye(std::int64_t n, std::optional<std::int64_t> m = {}, std::optional<DType> dtype = {});

inline Tensor zeros(const Shape& shape, DType dtype = DType::f32) {
  return full(shape, 0.0, dtype);
}
inline Tensor ones(const Shape& shape, DType dtype = DType::f32) { return full(shape, 1.0, dtype); }
inline Tensor zeros_like(const Tensor& x) { return zeros(x.shape(), x.dtype()); }
inline Tensor ones_like(const Tensor& x) { return ones(x.shape(), x.dtype()); }

}  // namespace assay::engine

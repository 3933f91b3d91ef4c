#pragma once

#include <array>
#include <complex>
#include <concepts>
#include <vector>

#include "assay/engine/tensor/conversion.hpp"
#include "assay/engine/tensor/geometry.hpp"

namespace assay::engine {

using Complex = std::complex<double>;

/// Kernels are written for these types only. Unsigned words make integer arithmetic wrap.
template <class T>
concept ComputeType = std::same_as<T, std::int64_t> || std::same_as<T, std::uint64_t> ||
                      std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, Complex>;

template <ComputeType T>
constexpr DType dtype_of = std::integral<T>          ? DType::i64
                           : std::same_as<T, float>  ? DType::f32
                           : std::same_as<T, double> ? DType::f64
                                                     : DType::c128;

/// The dtype of the kernel that serves `dtype`.
constexpr DType compute_dtype(DType dtype) {
  if (is_complex(dtype)) return DType::c128;
  if (!is_floating(dtype)) return DType::i64;
  return dtype == DType::f64 ? DType::f64 : DType::f32;
}

/// Few enough elements for several operands to stay in the first-level cache.
inline constexpr std::int64_t block_size = 512;

/// Reads a tensor in row-major order, block by block, converted to one dtype.
class Reader {
 public:
  Reader(const Tensor& source, DType dtype) : Reader(source, dtype, source.shape()) {}
  /// `source` broadcasts to `shape`.
  Reader(const Tensor& source, DType dtype, const Shape& shape);

  /// Goes on from the element with this number.
  void seek(std::int64_t element);
  /// The next elements, valid until the next call. They are copied only if they must be.
  const std::byte* next(std::int64_t count);
  /// The same, where `room` takes the copy.
  const std::byte* next(std::int64_t count, std::byte* room);
  template <ComputeType T>
  const T* next_as(std::int64_t count) {
    return reinterpret_cast<const T*>(next(count));
  }
  void read_into(std::byte* target, std::int64_t count);

 private:
  struct Level {
    std::int64_t size, stride, index;
  };

  bool lies_ready(std::int64_t count) const;
  const std::byte* current() const;
  void advance(std::int64_t count);

  Tensor source_;
  DType dtype_;
  Conversion convert_;
  /// The runs from the innermost out. Each at least doubles the size, so there is room for all.
  std::array<Level, 64> levels_;
  std::size_t depth_ = 0;
  std::int64_t position_ = 0;
  std::vector<std::byte> buffer_;
};

/// Whether it is large and transposed, so that a reader would use little of each cache line.
bool reads_across_storage(const Tensor& x);

/// An untraced dense copy.
Tensor copy_as(const Tensor& x, DType dtype);

/// `x` must not be empty.
template <ComputeType T>
T first_element(const Tensor& x) {
  T value{};
  conversion(x.dtype(), dtype_of<T>)(x.data(), 1, 1, reinterpret_cast<std::byte*>(&value));
  return value;
}

}  // namespace assay::engine

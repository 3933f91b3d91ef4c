#pragma once

// Host scalars and nested vectors, to tensors and back. Every bit is kept.

#include <complex>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "assay/engine/host/floats.hpp"
#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// The dtype that stores the host type T, if any does.
template <class T>
constexpr std::optional<DType> host_dtype() {
  if (std::same_as<T, bool>) return DType::boolean;
  if (std::same_as<T, std::uint8_t>) return DType::u8;
  if (std::same_as<T, std::int8_t>) return DType::i8;
  if (std::same_as<T, std::int16_t>) return DType::i16;
  if (std::same_as<T, std::int32_t>) return DType::i32;
  if (std::same_as<T, long> || std::same_as<T, long long>) {
    return sizeof(T) == 8 ? DType::i64 : DType::i32;
  }
  if (std::same_as<T, Half>) return DType::f16;
  if (std::same_as<T, BFloat16>) return DType::bf16;
  if (std::same_as<T, float>) return DType::f32;
  if (std::same_as<T, double>) return DType::f64;
  if (std::same_as<T, ComplexHalf>) return DType::c32;
  if (std::same_as<T, std::complex<float>>) return DType::c64;
  if (std::same_as<T, std::complex<double>>) return DType::c128;
  return std::nullopt;
}

namespace host {

template <class T>
struct Nesting {
  using Scalar = T;
  static constexpr std::size_t depth = 0;
};

template <class T>
struct Nesting<std::vector<T>> {
  using Scalar = typename Nesting<T>::Scalar;
  static constexpr std::size_t depth = Nesting<T>::depth + 1;
};

[[noreturn]] void refuse_ragged(std::int64_t first_length, std::int64_t length);
/// `x` without gaps, if it has this dtype and rank.
Tensor readable(const Tensor& x, DType dtype, std::size_t rank);

/// Notes the length of the first list at each depth.
template <class T>
void measure(const T& value, std::span<std::int64_t> shape) {
  if constexpr (Nesting<T>::depth > 0) {
    shape.front() = std::ssize(value);
    if (!value.empty()) measure<typename T::value_type>(value.front(), shape.subspan(1));
  }
}

template <class T>
void store(const T& value, std::span<const std::int64_t> shape, std::byte*& target) {
  if constexpr (Nesting<T>::depth == 0) {
    std::memcpy(target, &value, sizeof value);
    target += sizeof value;
  } else {
    if (std::ssize(value) != shape.front()) refuse_ragged(shape.front(), std::ssize(value));
    for (const auto& item : value) store<typename T::value_type>(item, shape.subspan(1), target);
  }
}

template <class T>
T load(std::span<const std::int64_t> shape, const std::byte*& source) {
  T value{};
  if constexpr (Nesting<T>::depth == 0) {
    std::memcpy(static_cast<void*>(&value), source, sizeof value);
    source += sizeof value;
  } else {
    value.reserve(shape.front());
    for (std::int64_t i = 0; i < shape.front(); ++i) {
      value.push_back(load<typename T::value_type>(shape.subspan(1), source));
    }
  }
  return value;
}

}  // namespace host

/// A host scalar, or vectors of one nested to any depth.
template <class T>
concept HostValue = host_dtype<typename host::Nesting<T>::Scalar>().has_value();

/// A copy, with an axis for each level of vector. The sizes below an empty level are 0.
template <HostValue T>
Tensor from_host(const T& value) {
  using Nesting = host::Nesting<T>;
  Shape shape(Nesting::depth, 0);
  host::measure(value, shape);
  return Tensor::written(*host_dtype<typename Nesting::Scalar>(), shape,
                         [&](std::byte* target) { host::store(value, shape, target); });
}

/// Never converts: the dtype and the rank of `x` must be those of T.
template <HostValue T>
T to_host(const Tensor& x) {
  using Nesting = host::Nesting<T>;
  const Tensor dense = host::readable(x, *host_dtype<typename Nesting::Scalar>(), Nesting::depth);
  const std::byte* source = dense.data();
  return host::load<T>(dense.shape(), source);
}

/// The only element of a tensor of any dtype and rank, exactly.
Number item(const Tensor& x);
/// The only element of a real tensor, converted.
double to_double(const Tensor& x);

}  // namespace assay::engine

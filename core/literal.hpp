#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "assay/core/dtype.hpp"
#include "assay/core/number.hpp"

namespace assay {

using Shape = std::vector<std::int64_t>;

std::int64_t element_count(const Shape& shape);
/// "[2,3]"
std::string shape_text(const Shape& shape);
/// "f32[2,3]"
std::string type_text(DType dtype, const Shape& shape);

/// Where elements lie in storage, counted in elements. No stride is negative.
struct Layout {
  Shape strides;
  std::int64_t offset = 0;

  static Layout dense(const Shape& shape);
  /// The storage position of each element, in row-major order.
  std::vector<std::int64_t> positions(const Shape& shape) const;
  /// How many elements a storage must hold.
  std::int64_t extent(const Shape& shape) const;

  bool operator==(const Layout&) const = default;
};

/// A tensor as plain data: what a case holds and what a back end answers with.
struct Literal {
  DType dtype = DType::f32;
  Shape shape;
  Layout layout;
  std::vector<std::byte> storage;

  /// Stores row-major `values`; where positions overlap the last one stays. The gaps hold poison
  /// (NaN, true, or 0x55 bytes), so a kernel that reads the wrong place shows it.
  static Literal of(DType dtype, Shape shape, std::span<const Number> values, Layout layout);
  static Literal of(DType dtype, const Shape& shape, std::span<const Number> values);

  std::int64_t size() const { return element_count(shape); }
  bool is_dense() const;
  /// The elements in row-major order.
  std::vector<Number> values() const;
  /// The same elements, bit for bit, in row-major storage with no gaps.
  Literal dense() const;

  bool operator==(const Literal&) const = default;
};

}  // namespace assay

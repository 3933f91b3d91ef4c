// A dense tensor in memory that it does not own, read and written as numbers a stretch at a time.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "assay/core/literal.hpp"

namespace assay::oracles {

/// The dtypes of programs, and those that only a kernel's arguments and results may have.
struct Encoding {
  std::string_view name;
  Category category;
  /// Of one part. A complex element has two.
  int bytes;
  FloatFormat format{};
  bool is_unsigned = false;

  bool is_inexact() const { return category >= Category::floating; }
  int parts() const { return category == Category::complex ? 2 : 1; }
  /// f64 or c128, if it is inexact.
  const Encoding& widened() const;

  static const Encoding& of(DType dtype);
  /// Takes "f32", "float32" and "torch.float32". Throws std::runtime_error.
  static const Encoding& named(std::string_view name);
};

/// Ties go to even, and nothing overflows.
double rounded_to(const FloatFormat& format, double x);

struct Array {
  const Encoding* type = nullptr;
  Shape shape;
  std::byte* data = nullptr;

  /// The literal must be dense, and outlive the array.
  static Array of(Literal& literal);
  Literal literal() const;

  /// The parts of all elements, which are what `read` and `write` count.
  std::size_t count() const { return element_count(shape) * type->parts(); }
  std::size_t bytes() const { return count() * type->bytes; }
  /// The shape, with a last axis for the parts of complex numbers.
  Shape part_shape() const;
  /// "f32[2,3]"
  std::string type_text() const;
  /// "[2,3]", "[0].imag", or nothing at rank 0.
  std::string part_name(std::size_t part) const;

  void read(std::size_t first, std::span<double> values) const;
  /// What is finite and too large becomes the largest value.
  void write(std::size_t first, std::span<const double> values) const;
  double at(std::size_t part) const;
  std::vector<double> numbers() const;
  /// Up to about `most` numbers, evenly spaced.
  std::vector<double> some_numbers(std::size_t most) const;
  /// Of an exact dtype. It keeps the bits of a u64.
  std::vector<std::int64_t> integers() const;
  bool has_same_bits(const Array& other) const;
};

/// Large arrays are never whole in doubles, but go through stretches of this many parts.
inline constexpr std::size_t stretch = 1024;

/// Calls `visit(first, values)` on each stretch.
template <class Visit>
void for_each_stretch(const Array& array, const Visit& visit) {
  std::array<double, stretch> values;
  for (std::size_t first = 0, count = array.count(); first < count; first += stretch) {
    const std::span part(values.data(), std::min(stretch, count - first));
    array.read(first, part);
    visit(first, part);
  }
}

/// The root mean square of the finite ones.
double size_of(std::span<const double> values);

}  // namespace assay::oracles

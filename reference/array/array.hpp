#pragma once

// The reference's tensor: scalars in row-major order, with no strides and no sharing.

#include <fmt/format.h>

#include <functional>
#include <span>
#include <vector>

#include "assay/core/literal.hpp"
#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

using Index = std::vector<std::int64_t>;
using Scalars = std::span<const Scalar>;

struct Array {
  Tape* tape;
  DType dtype;
  Shape shape;
  std::vector<Scalar> elements;
  /// A number in the program and not a tensor, which type promotion tells apart.
  bool is_number = false;

  std::int64_t rank() const { return std::ssize(shape); }
  std::size_t position(const Index& at) const;
  Scalar operator()(const Index& at) const { return elements[position(at)]; }
  Scalar& operator()(const Index& at) { return elements[position(at)]; }
  Scalar constant(const Real& value) const { return tape->constant(dtype, value); }
  std::string type() const { return type_text(dtype, shape); }
};

/// Throws Invalid with the formatted cause unless the condition holds.
template <class... Details>
void require(bool holds, const char* rule, fmt::format_string<const Details&...> cause,
             const Details&... details) {
  if (!holds) throw Invalid(rule, fmt::format(cause, details...));
}

/// Calls `visit` with every index of the shape, in row-major order.
void for_each_index(const Shape& shape, const std::function<void(const Index&)>& visit);

/// The array whose element at each index is `element(index)`, with the tape and dtype of `like`.
Array tabulate(const Array& like, const Shape& shape,
               const std::function<Scalar(const Index&)>& element);

/// `f` of each element. The result has the given dtype, or that of `x`.
Array map(const Array& x, DType dtype, const std::function<Scalar(Scalar)>& f);
Array map(const Array& x, const std::function<Scalar(Scalar)>& f);

/// An axis in [0, rank). A negative `dim` counts from the end; rank 0 takes 0 and -1.
std::int64_t axis_of(std::int64_t dim, std::int64_t rank);

enum class Negatives { wrap, refused };

/// An index as a position in [0, size).
std::int64_t position_in(std::int64_t index, std::int64_t size, Negatives negatives);

}  // namespace assay::reference

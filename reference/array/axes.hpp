#pragma once

// Formulas that work along axes.

#include "assay/reference/array/array.hpp"

namespace assay::reference {

/// Which axes a reduction takes away.
struct Reduction {
  std::vector<bool> axes;
  bool keepdim = false;

  /// No dims means every axis.
  static Reduction over(const Array& x, const Shape& dims, bool keepdim);
  Shape shape_from(const Shape& input) const;
};

/// `f` of the elements that fall together, which come in row-major order.
Array reduce(const Array& x, const Reduction& reduction, DType dtype,
             const std::function<Scalar(Scalars)>& f);

/// For reductions that have no value on nothing.
void require_elements(const Array& x, const Reduction& reduction);

/// The elements along one axis. Rank 0 is one line.
using Line = std::vector<Scalar>;

std::vector<Line> lines_of(const Array& x, std::int64_t axis);
/// The inverse, for lines of `length` elements.
Array from_lines(const Array& like, std::int64_t axis, std::int64_t length,
                 const std::vector<Line>& lines);
/// Replaces each line by `f` of it, which is as long.
Array map_lines(const Array& x, std::int64_t axis, const std::function<Line(Scalars)>& f);

/// The size of an axis, which is 1 at rank 0.
inline std::int64_t length_of(const Array& x, std::int64_t axis) {
  return x.rank() == 0 ? 1 : x.shape[axis];
}

/// Σ terms in the dtype of `like`. An empty sum is zero.
Scalar total(const Array& like, Scalars terms);
/// Σ terms / count.
Scalar average(const Array& like, Scalars terms, std::int64_t count);
/// Π factors in the dtype of `like`. An empty product is one.
Scalar product(const Array& like, Scalars factors);

}  // namespace assay::reference

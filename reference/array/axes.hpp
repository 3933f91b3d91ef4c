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
};

/// `f` of the elements that fall together, which come in row-major order.
Array reduce(const Array& x, const Reduction& reduction, DType dtype,
             const std::function<Scalar(Scalars)>& f);

/// Replaces each line along `axis` by `f` of it, which has `length` elements. Rank 0 is one line.
Array map_lines(const Array& x, std::int64_t axis, std::int64_t length,
                const std::function<std::vector<Scalar>(Scalars)>& f);

/// The size of an axis, which is 1 at rank 0.
inline std::int64_t length_of(const Array& x, std::int64_t axis) {
  return x.rank() == 0 ? 1 : x.shape[axis];
}

/// Σ terms in the dtype of `like`. An empty sum is zero.
Scalar total(const Array& like, Scalars terms);

}  // namespace assay::reference

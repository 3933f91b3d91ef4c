#pragma once

// Factorisations of plain matrices in 64 digits, by plane rotations alone.

#include <complex>

#include "assay/reference/array/array.hpp"

namespace assay::reference {

struct Plain {
  using Entry = std::complex<Width>;

  std::int64_t rows = 0, columns = 0;
  std::vector<Entry> entries = std::vector<Entry>(rows * columns);

  /// The centres of a matrix's balls.
  static Plain of(const Array& matrix);
  static Plain identity(std::int64_t n);

  Entry& operator()(std::int64_t i, std::int64_t j) { return entries[i * columns + j]; }
  Entry operator()(std::int64_t i, std::int64_t j) const { return entries[i * columns + j]; }
  Plain operator*(const Plain& other) const;
  Plain adjoint() const;
  /// Its top left corner.
  Plain cut(std::int64_t height, std::int64_t width) const;
  Width column_length(std::int64_t j) const;
  /// Frobenius'.
  Width norm() const;
};

/// A = left · middle · rightᴴ, where the outer two are unitary.
struct Factors {
  Plain left, middle, right;
};

/// `middle` is upper triangular with a real diagonal, and `right` is the identity.
Factors triangular_factors(const Plain& a);
/// Of a Hermitian matrix. `middle` is diagonal and ascending, and `right` is `left`.
Factors eigen_factors(const Plain& a);
/// `middle` is diagonal, descending and not negative.
Factors singular_factors(const Plain& a);

}  // namespace assay::reference

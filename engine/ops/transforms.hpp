#pragma once

// In f32, f64, c64 or c128.

#include <optional>
#include <vector>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// Which direction divides by n. With `ortho` both divide by √n.
enum class Scaling { backward, forward, ortho };

// The axis is cut, or padded with zeros, to fit a signal of n elements.
Tensor fft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t dim = -1,
           std::optional<Scaling> norm = {});
Tensor ifft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t dim = -1,
            std::optional<Scaling> norm = {});
/// The first n/2 + 1 elements of a real signal's spectrum.
Tensor rfft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t dim = -1,
            std::optional<Scaling> norm = {});
Tensor irfft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t dim = -1,
             std::optional<Scaling> norm = {});

enum class Completion { reduced, complete };
enum class Triangle { lower, upper };

// The derivatives of these need full rank, or values that differ. Spare vectors get none.

/// Q and R.
std::vector<Tensor> qr(const Tensor& a, Completion mode = Completion::reduced);
/// The eigenvalues in ascending order, and the eigenvectors as columns.
std::vector<Tensor> eigh(const Tensor& a, Triangle read = Triangle::lower);
/// U, the singular values in descending order, and Vᴴ.
std::vector<Tensor> svd(const Tensor& a, bool full_matrices = true);

}  // namespace assay::engine

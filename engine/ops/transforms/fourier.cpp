#include <cmath>

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/kernels/factorisations.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/transforms.hpp"
#include "assay/engine/tensor/geometry.hpp"

namespace assay::engine {
namespace {

/// The adjoint of a transform is the one in the other direction.
Tensor transformed(const Tensor& x, bool is_inverse) {
  const Tensor constant = x.detached();
  return record(is_inverse ? conj(spectra(conj(constant))) : spectra(constant), {x},
                linear_rule([=](const Tensor& t) { return transformed(t, is_inverse); },
                            [=](const Tensor& g) { return transformed(g, !is_inverse); }));
}

struct Form {
  bool is_inverse, is_real;
};

Tensor fourier(const Call& call, Form form, std::optional<std::int64_t> given, std::int64_t dim,
               std::optional<Scaling> norm) {
  const Tensor& x = call.operands.front().tensor();
  const DType part = part_dtype(inexact_dtype(x.dtype()));
  const bool gives_reals = form.is_real && form.is_inverse;
  call.require_defined(
      !is_16_bit_float(part) && !(form.is_real && !form.is_inverse && is_complex(x.dtype())),
      x.dtype());
  call.require(x.rank() > 0, "rank 0 has no axis");
  const std::int64_t size = x.shape()[axis_of(call, dim, x.rank())];
  const std::int64_t n = given.value_or(gives_reals ? 2 * (size - 1) : size), half = n / 2 + 1;
  call.require(n > 0 && n <= INT32_MAX, "the length is out of range");
  Tensor y = to(transpose(to(x, inexact_dtype(x.dtype())), dim, -1), DType::c128);
  y = pad(y, {0, (gives_reals ? half : n) - size});
  // The real part of the result stands for the mirrored half, if the terms that have one count
  // twice. The others are their own mirror images, and so real.
  if (gives_reals) y = pad(where(eq(2 * arange(half) % n, 0), real(y), y + y), {0, n - half});
  y = transformed(y, form.is_inverse);
  if (form.is_real) y = gives_reals ? real(y) : narrow(y, -1, 0, half);
  if (norm == Scaling::ortho) y /= std::sqrt(static_cast<double>(n));
  if (norm != Scaling::ortho && (norm == Scaling::forward) != form.is_inverse) y /= n;
  return to(transpose(y, dim, -1), gives_reals ? part : promote(part, DType::c64));
}

}  // namespace

Tensor fft(const Tensor& x, std::optional<std::int64_t> n, std::int64_t dim,
           std::optional<Scaling> norm) {
  return fourier({"fft", {x}}, {.is_inverse = false, .is_real = false}, n, dim, norm);
}

Tensor ifft(const Tensor& x, std::optional<std::int64_t> n, std::int64_t dim,
            std::optional<Scaling> norm) {
  return fourier({"ifft", {x}}, {.is_inverse = true, .is_real = false}, n, dim, norm);
}

Tensor rfft(const Tensor& x, std::optional<std::int64_t> n, std::int64_t dim,
            std::optional<Scaling> norm) {
  return fourier({"rfft", {x}}, {.is_inverse = false, .is_real = true}, n, dim, norm);
}

Tensor irfft(const Tensor& x, std::optional<std::int64_t> n, std::int64_t dim,
             std::optional<Scaling> norm) {
  return fourier({"irfft", {x}}, {.is_inverse = true, .is_real = true}, n, dim, norm);
}

}  // namespace assay::engine

#include "assay/engine/ops/casts.hpp"

#include <numbers>

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/ternary.hpp"

namespace assay::engine {
namespace {

/// An untraced view of the real parts (0) or the imaginary parts (1).
Tensor parts(const Tensor& x, std::int64_t which) {
  const DType dtype = part_dtype(x.dtype());
  Shape strides = x.strides();
  for (std::int64_t& stride : strides) stride *= 2;
  const std::int64_t offset = x.size() == 0 ? 0 : which * byte_size(dtype);
  return {dtype, x.shape(), std::move(strides),
          Tensor::Storage(std::make_shared<Tensor>(x.detached()), x.data() + offset)};
}

Tensor times_i(const Tensor& x) { return complex(zeros_like(x), x); }

template <std::floating_point T>
T real_angle(T x) {
  if (std::isnan(x)) return x;
  return x < 0 ? std::numbers::pi_v<T> : 0;
}

/// dθ = Im(dz / z) = Re(-i·dz / z), and the walk takes the real part.
Tensor angle_partial(const Saved& s, const Tensor& d) {
  const Tensor& z = s.inputs[0];
  if (!is_complex(z.dtype())) return zeros_like(d);
  const Tensor origin = eq(z, 0);
  return where(origin, 0, d * Complex{0, -1} / where(origin, 1, z));
}

}  // namespace

Tensor to(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : record(copy_as(x, dtype), {x}, identity_rule());
}

Tensor real(const Tensor& x) {
  return is_complex(x.dtype()) ? record(parts(x, 0), {x}, identity_rule()) : x;
}

Tensor imag(const Tensor& x) {
  Call{"imag", {x}}.require_defined(is_complex(x.dtype()), x.dtype());
  return record(parts(x, 1), {x}, linear_rule(imag, times_i));
}

Tensor conj(const Tensor& x) {
  if (!is_complex(x.dtype())) return x;
  static const Kernel kernel = on_elements<Complex>([](Complex z) { return std::conj(z); });
  const Tensor y = kernel.map(Call{"conj", {x}}, {&x, 1}, DType::c128, x.dtype());
  return record(y, {x}, linear_rule(conj, conj));
}

Tensor angle(const Tensor& x) {
  static const Elementwise op{"angle",
                              Typing::magnitude,
                              on_reals([](auto a) { return real_angle(a); }) |
                                  on_elements<Complex>([](Complex z) { return std::arg(z); }),
                              {angle_partial}};
  return op(to(x, inexact_dtype(x.dtype())));
}

Tensor complex(const Tensor& real_part, const Tensor& imaginary_part) {
  static const Kernel kernel =
      on_elements<Complex>([](Complex a, Complex b) { return Complex{a.real(), b.real()}; });
  static const Rule rule{.reverse = [](const Saved&, std::size_t input,
                                       const Tensor& g) { return input == 0 ? real(g) : imag(g); },
                         .forward = [](const Saved&, std::size_t input,
                                       const Tensor& t) { return input == 0 ? t : times_i(t); }};

  const Call call{"complex", {real_part, imaginary_part}};
  const DType part = real_part.dtype();
  call.require(part == imaginary_part.dtype(), "the dtypes differ");
  call.require_defined(is_floating(part) && part != DType::bf16, part);
  const std::vector inputs{real_part, imaginary_part};
  return record(kernel.map(call, inputs, DType::c128, promote(part, DType::c32)), inputs, rule);
}

}  // namespace assay::engine

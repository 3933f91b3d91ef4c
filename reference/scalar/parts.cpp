#include "assay/reference/scalar/parts.hpp"

#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/casts.hpp"
#include "assay/reference/scalar/choices.hpp"

namespace assay::reference {
namespace {

/// i·z, which is exact.
Scalar turned(Scalar z) {
  Ball ball = z.ball();
  ball.re = -z.ball().im;
  ball.im = z.ball().re;
  ball.centre = ball.re.approximate();
  constexpr Rule rule{[](Scalar, std::size_t, Scalar t) { return turned(t); }, true};
  return Scalar(
      &z.tape().record_unrounded(ball, complex_dtype(part_dtype(z.dtype())), rule, {&z, 1}));
}

}  // namespace

DType complex_dtype(DType part) {
  if (part == DType::f16) return DType::c32;
  return part == DType::f64 ? DType::c128 : DType::c64;
}

Scalar real(Scalar z) { return convert(z, part_dtype(z.dtype())); }

Scalar imag(Scalar z) { return real(-turned(z)); }

Scalar compose(Scalar re, Scalar im) {
  Ball ball(re.ball().re, im.ball().re);
  ball.radius = re.ball().radius + im.ball().radius;
  ball.slack = re.ball().slack + im.ball().slack;
  constexpr Rule rule{[](Scalar, std::size_t i, Scalar t) { return i == 0 ? t : turned(t); }, true};
  return Scalar(
      &re.tape().record_unrounded(ball, complex_dtype(re.dtype()), rule, std::array{re, im}));
}

Scalar squared_modulus(Scalar z) {
  if (!is_complex(z.dtype())) return z * z;
  if (is_special(z)) return not_finite(part_dtype(z.dtype()), {&z, 1});
  if (!z.ball().is_finite()) return unknown(part_dtype(z.dtype()), {&z, 1});
  const Scalar re = real(z), im = imag(z);
  return re * re + im * im;
}

}  // namespace assay::reference

// Casts, and the parts of complex numbers.

#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/choices.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/parts.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

Array to(const Call& call) { return cast(call.input(), call.step.argument("dtype").as<DType>()); }

Array real_parts(const Call& call) {
  return map(call.input(), part_dtype(call.input().dtype), real);
}

Array imaginary_parts(const Call& call) {
  const Array z = call.input();
  require(is_complex(z.dtype), "dtype", "{} is not complex", z.type());
  return map(z, part_dtype(z.dtype), imag);
}

Scalar angle_of(Scalar z) {
  if (is_complex(z.dtype())) return atan2(imag(z), real(z));
  if (z.ball().is_unknown()) return unknown(z.dtype(), {&z, 1});
  if (z.ball().may_be_zero())
    return one_of({select_over(z.constant(0), z), select_over(z.constant(pi()), z)});
  return z.ball().is_nan() ? copy(z) : select_over(z.constant(z.centre() < 0 ? pi() : 0), z);
}

Array angle(const Call& call) {
  require_dtype(call.input().dtype, Dtypes::any);
  const Array z = cast(call.input(), inexact_dtype(call.tape, call.input().dtype));
  return map(z, part_dtype(z.dtype), angle_of);
}

Array complex(const Call& call) {
  const Array re = call.array("real"), im = call.array("imag");
  require_same_dtype(re, im);
  require(is_floating(re.dtype) && re.dtype != DType::bf16, "dtype",
          "no complex dtype has parts of {}", name(re.dtype));
  return zip({re, im}, complex_dtype(re.dtype),
             [](Scalars parts) { return compose(parts[0], parts[1]); });
}

}  // namespace

std::vector<Definition> cast_operators() {
  return {{"to", to},
          {"real", real_parts},
          {"imag", imaginary_parts},
          {"conj", [](const Call& call) { return map(call.input(), conj); }},
          {"angle", angle},
          {"complex", complex}};
}

}  // namespace assay::reference

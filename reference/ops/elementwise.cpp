#include "assay/reference/ops/elementwise.hpp"

#include <numbers>

#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/parts.hpp"

namespace assay::reference {

Formula unary(Dtypes allowed, Unary f) {
  return [=](const Call& call) {
    require_dtype(call.input().dtype, allowed);
    return map(call.input(), f);
  };
}

Formula inexact_unary(Dtypes allowed, Unary f) {
  return [=](const Call& call) {
    const Array x = call.input();
    require_dtype(x.dtype, allowed);
    return map(cast(x, inexact_dtype(call.tape, x.dtype)), f);
  };
}

std::vector<Array> operand_pair(const Call& call) {
  return {call.array_of(call.step.arguments[0]), call.array_of(call.step.arguments[1])};
}

Array combine(const std::vector<Array>& pair, DType dtype,
              const std::function<Scalar(Scalar, Scalar)>& f) {
  return zip({cast(pair[0], dtype), cast(pair[1], dtype)}, dtype,
             [&](Scalars x) { return f(x[0], x[1]); });
}

Array combine_as_worked(const std::vector<Array>& pair, DType dtype,
                        const std::function<Scalar(Scalar, Scalar)>& f) {
  return combine({cast_or_keep(pair[0], dtype), cast_or_keep(pair[1], dtype)}, dtype, f);
}

Formula binary(Dtypes allowed, Binary f) {
  return [=](const Call& call) {
    const std::vector<Array> pair = operand_pair(call);
    require_dtype(common_dtype(pair), allowed);
    // A compiler works all 16-bit steps in f32, and may leave a number as it is.
    const bool may_keep = call.tape.assumptions().conventions.hides_steps;
    return (may_keep ? combine_as_worked : combine)(pair, common_dtype(pair), f);
  };
}

Formula inexact_binary(Dtypes allowed, Binary f) {
  return [=](const Call& call) {
    const std::vector<Array> pair = operand_pair(call);
    require_dtype(common_dtype(pair), allowed);
    return combine_as_worked(pair, inexact_dtype(call.tape, common_dtype(pair)), f);
  };
}

Array on_claimed_branch(const Call& call, Array logarithms) {
  const Literal* claimed = is_complex(logarithms.dtype) ? call.claimed(0) : nullptr;
  if (claimed == nullptr || claimed->shape != logarithms.shape) return logarithms;
  const std::vector<Number> given = claimed->values();
  for (std::size_t i = 0; i < given.size(); ++i) {
    Scalar& y = logarithms.elements[i];
    const double turns =
        std::round((as_complex(given[i]).imag() - static_cast<double>(y.ball().im.approximate())) /
                   (2 * std::numbers::pi));
    if (std::isfinite(turns) && turns != 0)
      y = y + compose(y.constant(0), y.constant(2 * turns * pi()));
  }
  return logarithms;
}

Scalar coefficient(const Call& call, std::string_view parameter, DType dtype) {
  const Array number = call.array(parameter);
  if (category(number.dtype) > std::max(category(dtype), Category::integer)) {
    throw NotModelled(fmt::format("a {} of a higher category than {}", parameter, name(dtype)));
  }
  specify_only_if_it_fits(number, dtype);
  return cast_or_keep(number, dtype).elements.front();
}

}  // namespace assay::reference

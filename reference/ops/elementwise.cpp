#include "assay/reference/ops/elementwise.hpp"

#include "assay/reference/array/broadcast.hpp"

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
    return map(cast(x, inexact_dtype(x.dtype)), f);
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
    return combine(pair, common_dtype(pair), f);
  };
}

Scalar coefficient(const Call& call, std::string_view parameter, DType dtype) {
  const Array number = call.array(parameter);
  require(category(number.dtype) <= std::max(category(dtype), Category::integer) &&
              (number.dtype != DType::boolean || dtype == DType::boolean),
          "coefficient", "{} is {}, which cannot scale {}", parameter, name(number.dtype),
          name(dtype));
  specify_only_if_it_fits(number, dtype);
  return cast_or_keep(number, dtype).elements.front();
}

}  // namespace assay::reference

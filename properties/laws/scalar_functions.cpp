#include "assay/properties/laws/scalar_functions.hpp"

#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/parts.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::properties {
namespace {

using reference::Scalar;

ScalarFunctions::Function unary(Scalar (*f)(Scalar)) {
  return [f](Scalar x, Scalar) { return f(x); };
}

ScalarFunctions::Function binary(Scalar (*f)(Scalar, Scalar)) { return f; }

}  // namespace

const ScalarFunctions& reference_scalar_functions() {
  static const ScalarFunctions functions{{{"exp", unary(reference::exp)},
                                          {"exp2", unary(reference::exp2)},
                                          {"expm1", unary(reference::expm1)},
                                          {"log", unary(reference::log)},
                                          {"log2", unary(reference::log2)},
                                          {"log10", unary(reference::log10)},
                                          {"log1p", unary(reference::log1p)},
                                          {"sqrt", unary(reference::sqrt)},
                                          {"sigmoid", unary(reference::sigmoid)},
                                          {"sin", unary(reference::sin)},
                                          {"cos", unary(reference::cos)},
                                          {"tan", unary(reference::tan)},
                                          {"asin", unary(reference::asin)},
                                          {"acos", unary(reference::acos)},
                                          {"atan", unary(reference::atan)},
                                          {"sinh", unary(reference::sinh)},
                                          {"cosh", unary(reference::cosh)},
                                          {"tanh", unary(reference::tanh)},
                                          {"asinh", unary(reference::asinh)},
                                          {"acosh", unary(reference::acosh)},
                                          {"atanh", unary(reference::atanh)},
                                          {"erf", unary(reference::erf)},
                                          {"erfc", unary(reference::erfc)},
                                          {"floor", unary(reference::floor)},
                                          {"ceil", unary(reference::ceil)},
                                          {"trunc", unary(reference::trunc)},
                                          {"sign", unary(reference::sign)},
                                          {"abs", unary(reference::abs)},
                                          {"conj", unary(reference::conj)},
                                          {"real", unary(reference::real)},
                                          {"imag", unary(reference::imag)},
                                          {"fmod", binary(reference::fmod)},
                                          {"hypot", binary(reference::hypot)},
                                          {"atan2", binary(reference::atan2)},
                                          {"pow", binary(reference::pow)},
                                          {"logaddexp", binary(reference::logaddexp)},
                                          {"maximum", binary(reference::maximum)},
                                          {"minimum", binary(reference::minimum)},
                                          {"complex", binary(reference::compose)},
                                          {"neg", [](Scalar x, Scalar) { return -x; }},
                                          {"add", std::plus{}},
                                          {"sub", std::minus{}},
                                          {"mul", std::multiplies{}},
                                          {"div", std::divides{}}}};
  return functions;
}

}  // namespace assay::properties

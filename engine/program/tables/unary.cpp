#include "assay/engine/ops/unary.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings unary_table() {
  return {
      {"abs", abs},         {"neg", neg},       {"sign", sign},       {"reciprocal", reciprocal},
      {"square", square},   {"sqrt", sqrt},     {"rsqrt", rsqrt},     {"exp", exp},
      {"exp2", exp2},       {"expm1", expm1},   {"log", log},         {"log2", log2},
      {"log10", log10},     {"log1p", log1p},   {"sin", sin},         {"cos", cos},
      {"tan", tan},         {"asin", asin},     {"acos", acos},       {"atan", atan},
      {"sinh", sinh},       {"cosh", cosh},     {"tanh", tanh},       {"asinh", asinh},
      {"acosh", acosh},     {"atanh", atanh},   {"erf", erf},         {"erfc", erfc},
      {"sigmoid", sigmoid}, {"logit", logit},   {"sinc", sinc},       {"floor", floor},
      {"ceil", ceil},       {"round", round},   {"trunc", trunc},     {"frac", frac},
      {"erfinv", erfinv},   {"lgamma", lgamma}, {"digamma", digamma}, {"i0", i0},
  };
}

}  // namespace assay::engine

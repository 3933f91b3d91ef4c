#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/functions.hpp"

namespace assay::reference {

std::vector<Definition> unary_operators() {
  return {
      {"abs", unary(Dtypes::real_numeric, abs)},
      {"neg", unary(Dtypes::numeric, [](Scalar x) { return -x; })},
      {"exp", inexact_unary(Dtypes::ordered, exp)},
      {"log1p", inexact_unary(Dtypes::ordered, log1p)},
      {"sin", inexact_unary(Dtypes::ordered, sin)},
      {"tanh", inexact_unary(Dtypes::ordered, tanh)},
  };
}

}  // namespace assay::reference

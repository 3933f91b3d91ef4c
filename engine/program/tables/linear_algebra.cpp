#include "assay/engine/ops/linear_algebra.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings linear_algebra_table() {
  return {
      {"det", det},           {"inv", inv},
      {"solve", solve},       {"solve_triangular", solve_triangular},
      {"cholesky", cholesky},
  };
}

}  // namespace assay::engine

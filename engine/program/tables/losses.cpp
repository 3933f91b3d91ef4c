#include "assay/engine/ops/losses.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings losses_table() {
  return {
      {"mse_loss", mse_loss},
      {"cross_entropy", cross_entropy},
      {"binary_cross_entropy_with_logits", binary_cross_entropy_with_logits},
  };
}

}  // namespace assay::engine

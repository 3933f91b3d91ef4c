#include "assay/engine/ops/losses.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings losses_table() {
  return {
      {"mse_loss", mse_loss},
      {"cross_entropy", cross_entropy},
      {"binary_cross_entropy_with_logits", binary_cross_entropy_with_logits},
      {"nll_loss", nll_loss},
      {"kl_div", kl_div},
      {"smooth_l1_loss", smooth_l1_loss},
  };
}

}  // namespace assay::engine

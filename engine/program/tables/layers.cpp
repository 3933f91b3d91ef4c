#include "assay/engine/ops/layers.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings layers_table() {
  return {
      {"linear", linear},
      {"embedding", embedding},
      {"conv1d", conv1d},
      {"conv2d", conv2d},
      {"avg_pool2d", avg_pool2d},
      {"max_pool2d", max_pool2d},
      {"scaled_dot_product_attention", scaled_dot_product_attention},
  };
}

}  // namespace assay::engine

#include "assay/engine/ops/products.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings products_table() {
  return {
      {"matmul", matmul},
  };
}

}  // namespace assay::engine

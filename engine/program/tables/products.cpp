#include "assay/engine/ops/products.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings products_table() {
  return {
      {"matmul", matmul}, {"dot", dot},     {"outer", outer},
      {"addmm", addmm},   {"addmv", addmv}, {"baddbmm", baddbmm},
      {"trace", trace},   {"bmm", bmm},     {"einsum", einsum},
  };
}

}  // namespace assay::engine

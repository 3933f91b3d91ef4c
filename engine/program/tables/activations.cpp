#include "assay/engine/ops/activations.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings activations_table() {
  return {
      {"relu", relu},
      {"gelu", gelu},
      {"softmax", softmax},
  };
}

}  // namespace assay::engine

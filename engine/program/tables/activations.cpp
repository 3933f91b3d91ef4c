#include "assay/engine/ops/activations.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings activations_table() {
  return {
      {"relu", relu},
      {"gelu", gelu},
      {"softmax", softmax},
      {"log_softmax", log_softmax},
      {"silu", silu},
      {"mish", mish},
      {"logsigmoid", logsigmoid},
      {"softplus", softplus},
      {"leaky_relu", leaky_relu},
      {"elu", elu},
      {"hardtanh", hardtanh},
      {"hardsigmoid", hardsigmoid},
      {"hardswish", hardswish},
      {"softshrink", softshrink},
      {"glu", glu},
      {"prelu", prelu},
  };
}

}  // namespace assay::engine

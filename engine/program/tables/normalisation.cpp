#include "assay/engine/ops/normalisation.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings normalisation_table() {
  return {
      {"layer_norm", layer_norm},       {"rms_norm", rms_norm},     {"group_norm", group_norm},
      {"instance_norm", instance_norm}, {"batch_norm", batch_norm}, {"normalize", normalize},
  };
}

}  // namespace assay::engine

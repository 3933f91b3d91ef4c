#include "assay/engine/ops/sampling.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings sampling_table() {
  return {
      {"interpolate", interpolate},
      {"grid_sample", grid_sample},
  };
}

}  // namespace assay::engine

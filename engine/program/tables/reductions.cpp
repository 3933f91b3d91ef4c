#include "assay/engine/ops/reductions.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings reductions_table() {
  return {
      {"sum", sum},
      {"mean", mean},
      {"amax", amax},
  };
}

}  // namespace assay::engine

#include "assay/engine/ops/casts.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings casts_table() {
  return {
      {"to", to},
  };
}

}  // namespace assay::engine

#include "assay/engine/ops/casts.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings casts_table() {
  return {
      {"real", real},   {"imag", imag},       {"conj", conj},
      {"angle", angle}, {"complex", complex}, {"to", to},
  };
}

}  // namespace assay::engine

#include "assay/engine/ops/ternary.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings ternary_table() {
  return {
      {"where", where},
      {"clamp", clamp},
      {"lerp", lerp},
      {"addcmul", addcmul},
      {"masked_fill", masked_fill},
  };
}

}  // namespace assay::engine

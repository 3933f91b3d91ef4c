#include "assay/engine/ops/logic.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings logic_table() {
  return {
      {"isnan", isnan},
      {"isinf", isinf},
      {"isfinite", isfinite},
      {"eq", eq},
      {"ne", ne},
      {"lt", lt},
      {"le", le},
      {"gt", gt},
      {"ge", ge},
      {"logical_not", logical_not},
      {"logical_and", logical_and},
      {"logical_or", logical_or},
      {"logical_xor", logical_xor},
  };
}

}  // namespace assay::engine

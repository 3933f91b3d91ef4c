#include "assay/engine/ops/shape.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings shape_table() {
  return {
      {"reshape", reshape},
      {"transpose", transpose},
      {"expand", expand},
  };
}

}  // namespace assay::engine

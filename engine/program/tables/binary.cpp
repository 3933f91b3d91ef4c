#include "assay/engine/ops/binary.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings binary_table() {
  return {
      {"add", add},   {"sub", sub}, {"mul", mul}, {"div", div}, {"remainder", remainder},
      {"fmod", fmod},
  };
}

}  // namespace assay::engine

#include "assay/engine/ops/binary.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings binary_table() {
  return {
      {"add", add},
      {"sub", sub},
      {"mul", mul},
      {"div", div},
      {"floor_divide", floor_divide},
      {"remainder", remainder},
      {"fmod", fmod},
      {"pow", pow},
      {"atan2", atan2},
      {"hypot", hypot},
      {"maximum", maximum},
      {"minimum", minimum},
      {"fmax", fmax},
      {"fmin", fmin},
      {"logaddexp", logaddexp},
      {"xlogy", xlogy},
      {"copysign", copysign},
      {"ldexp", ldexp},
  };
}

}  // namespace assay::engine

#include "assay/engine/ops/bits.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings bits_table() {
  return {
      {"bitwise_not", bitwise_not},
      {"bitwise_and", bitwise_and},
      {"bitwise_or", bitwise_or},
      {"bitwise_xor", bitwise_xor},
      {"bitwise_left_shift", bitwise_left_shift},
      {"bitwise_right_shift", bitwise_right_shift},
  };
}

}  // namespace assay::engine

#include "assay/engine/ops/narrow.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings narrow_table() {
  return {
      {"scaled_mm", scaled_mm},
      {"quantize", quantize},
      {"dequantize", dequantize},
      {"quantized_linear", quantized_linear},
  };
}

}  // namespace assay::engine

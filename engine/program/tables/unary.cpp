#include "assay/engine/ops/unary.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings unary_table() {
  return {
      {"abs", abs}, {"neg", neg}, {"exp", exp}, {"log1p", log1p}, {"sin", sin}, {"tanh", tanh},
  };
}

}  // namespace assay::engine

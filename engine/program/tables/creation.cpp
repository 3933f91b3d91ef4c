#include "assay/engine/ops/creation.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings creation_table() {
  return {
      {"full", full},
      {"arange", arange},
      {"linspace", linspace},
      {"eye", eye},
  };
}

}  // namespace assay::engine

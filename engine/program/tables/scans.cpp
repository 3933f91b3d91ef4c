#include "assay/engine/ops/scans.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings scans_table() {
  return {
      {"cumsum", cumsum},
      {"cumprod", cumprod},
      {"cummax", cummax},
      {"logcumsumexp", logcumsumexp},
      {"sort", sort},
      {"topk", topk},
      {"searchsorted", searchsorted},
      {"argsort", argsort},
  };
}

}  // namespace assay::engine

#include <fmt/format.h>

#include "assay/cli/backends.hpp"
#include "assay/cli/printing.hpp"
#include "assay/fuzz/adapters/support.hpp"
#include "assay/reports/listing.hpp"

namespace assay::cli {

int ops_command(const CommonOptions& common, bool probes) {
  const auto backend = probes ? open_backend(common.backends.backend, common.backends) : nullptr;
  std::vector<reports::ListedOperator> listed;
  for (const Signature& op : operators()) {
    listed.push_back(
        {&op, backend ? std::optional(fuzz::probe_support(*backend, op)) : std::nullopt});
  }
  print_out(common.json ? reports::operators_json(listed) : reports::operators_text(listed));
  return 0;
}

}  // namespace assay::cli

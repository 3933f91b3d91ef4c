#include <fmt/format.h>

#include "assay/cli/commands.hpp"
#include "assay/cli/printing.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/reports/listing.hpp"

namespace assay::cli {

int laws_command(const CommonOptions& common) {
  const std::span<const properties::Law> laws = properties::laws();
  print_out(common.json ? reports::laws_json(laws) : reports::laws_text(laws));
  return 0;
}

}  // namespace assay::cli

#include <fmt/format.h>

#include <algorithm>

#include "assay/cli/backends.hpp"
#include "assay/cli/printing.hpp"
#include "assay/fuzz/adapters/adapter_check.hpp"
#include "assay/reports/listing.hpp"

namespace assay::cli {

int backend_check_command(const CommonOptions& common) {
  const auto backend = open_backend(common.backends.backend, common.backends);
  const std::vector<fuzz::AdapterTest> tests = fuzz::check_adapter(*backend);
  print_out(
      (common.json ? reports::adapter_json : reports::adapter_text)(backend->declaration(), tests));
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(tests, verdict, &fuzz::AdapterTest::verdict);
  };
  // The first test is of the declaration, and runs nothing.
  return count(Verdict::wrong) > 0 ? 1 : count(Verdict::ok) > 1 ? 0 : 3;
}

}  // namespace assay::cli

#include <fmt/format.h>

#include "assay/cli/backends.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/fuzz/replay.hpp"
#include "assay/reports/scripts.hpp"

namespace assay::cli {

int export_command(const CommonOptions& common, const std::string& file, bool as_cpp) {
  fuzz::Bench bench = open_bench(common.backends);
  bench.protect(oracles::rehearsing_guard(limits_of(common.backends)));
  const Case loaded = load_case(file, common.seed, bench.subject->declaration().conventions);
  const auto finding = fuzz::replay(bench, {text_of(loaded)}, common.seed).finding;
  if (!finding)
    throw UsageError(fmt::format("{} does not fail on {}: --backend names another", file,
                                 common.backends.backend));
  const std::string script =
      (as_cpp ? reports::libtorch_program : reports::python_script)(*finding);
  if (script.empty()) throw UsageError(file + " is not a program");
  fmt::print("{}", script);
  return 0;
}

}  // namespace assay::cli

#include "assay/cli/backends.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "assay/oracles/engine_backend.hpp"
#include "assay/oracles/process_backend.hpp"
#include "assay/oracles/reference_backend.hpp"
#include "assay/reports/json.hpp"
#include "assay/reports/terminal.hpp"

namespace assay::cli {
namespace {

std::vector<std::string> command_of(const std::string& name) {
  if (name.starts_with("exec:")) return {"/bin/sh", "-c", name.substr(5)};
  if (name != "torch" && name != "torch-1.13") {
    throw UsageError(fmt::format(
        "unknown back end '{}': use engine, reference, torch, torch-1.13 or exec:COMMAND", name));
  }
  return {std::filesystem::read_symlink("/proc/self/exe").replace_filename("assay-" + name)};
}

std::string oracle_name(const BackendOptions& options) {
  const std::string name = options.oracle.value_or("torch");
  return name == options.backend ? "none" : name;
}

}  // namespace

std::unique_ptr<oracles::Backend> open_backend(const std::string& name, double timeout) {
  if (name == "engine") return oracles::engine_backend();
  if (name == "reference") return oracles::reference_backend();
  return oracles::process_backend(command_of(name), std::chrono::ceil<std::chrono::milliseconds>(
                                                        std::chrono::duration<double>(timeout)));
}

fuzz::Bench open_bench(const BackendOptions& options) {
  fuzz::Bench bench{.subject = open_backend(options.backend, options.timeout),
                    .judges_oracle = options.backend == "engine"};
  if (options.backend == "engine") bench.equip = properties::engine_subject;
  if (oracle_name(options) != "none")
    bench.oracle = open_backend(oracle_name(options), options.timeout);
  return bench;
}

reports::Summary empty_summary(const CommonOptions& common) {
  return {.backend_flags = {{"--backend", common.backends.backend},
                            {"--backend", oracle_name(common.backends)}},
          .program = common.program,
          .seed = common.seed,
          .strict = common.strict};
}

int conclude(const CommonOptions& common, const reports::Summary& summary) {
  fmt::print("{}", common.json ? reports::json_report(summary) : reports::terminal_report(summary));
  return summary.exit_status();
}

}  // namespace assay::cli

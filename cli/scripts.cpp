#include "assay/cli/scripts.hpp"

#include <algorithm>

#include "assay/cli/backends.hpp"
#include "assay/cli/output.hpp"
#include "assay/fuzz/causes/profile.hpp"
#include "assay/oracles/processes/child_process.hpp"

namespace assay::cli {

void run_scripts(const BackendOptions& options, const std::filesystem::path& out,
                 reports::Summary& summary) {
  fuzz::Record& subject = summary.outcome.records.front();
  const bool is_libtorch = fuzz::is_libtorch(options.backend);
  const bool has_own_scripts = subject.declaration.exports && own_command(options.backend).empty();
  if (summary.interrupted || !(is_libtorch || has_own_scripts || options.backend == "pytorch"))
    return;
  std::unique_ptr<oracles::ChildProcess> runner;
  oracles::Limits limits = limits_of(options);
  limits.time += std::chrono::seconds(60);
  std::vector<std::pair<fuzz::Tier, fuzz::Finding*>> ranked;
  ranked.reserve(subject.findings.size());
  for (fuzz::Finding& finding : subject.findings)
    ranked.emplace_back(fuzz::profile_of(finding).tier, &finding);
  std::ranges::sort(ranked);
  // They may add a minute to a run, or a tenth if that is more.
  const auto end =
      std::chrono::steady_clock::now() + std::max(fuzz::Seconds(60), summary.outcome.elapsed / 10);
  for (const auto& [tier, place] : ranked) {
    fuzz::Finding& finding = *place;
    if (std::chrono::steady_clock::now() > end) return;
    const std::filesystem::path script =
        std::filesystem::path(finding.case_file).replace_extension(".py");
    // A hang is not sat through again, and a script cannot state a law.
    const bool is_idle = finding.reason.find("gave no answer") != std::string::npos ||
                         (!finding.law.empty() && finding.verdict != Verdict::crash);
    if (!finding.is_open() || finding.accepted || is_idle ||
        script.parent_path() != (out / "x").parent_path() || !exists(script))
      continue;
    try {
      if (!runner)
        runner = oracles::connect(python_command(
            options, {"scripts", is_libtorch ? subject.declaration.version : "any"}));
    } catch (const std::system_error&) {
      return;
    }
    runner->send(absolute(script).string());
    const auto answer = runner->receive(limits);
    if (!std::holds_alternative<std::string_view>(answer)) return;
    finding.script_reproduces = std::get<std::string_view>(answer) == "reproduces";
    if (!*finding.script_reproduces) save_finding(out, 0, finding);
  }
}

void keep_script_results(fuzz::Store& store, const fuzz::Record& subject) {
  for (fuzz::Finding& stored : store.findings(0)) {
    const auto tried = std::ranges::find(subject.findings, stored.id, &fuzz::Finding::id);
    if (tried == subject.findings.end() || tried->program != stored.program ||
        tried->script_reproduces == stored.script_reproduces)
      continue;
    stored.script_reproduces = tried->script_reproduces;
    store.save(0, stored);
  }
}

}  // namespace assay::cli

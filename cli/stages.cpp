#include "assay/cli/stages.hpp"

#include <algorithm>

#include "assay/cli/backends.hpp"
#include "assay/cli/output.hpp"
#include "assay/core/notation.hpp"
#include "assay/oracles/judging/judge.hpp"

namespace assay::cli {
namespace {

/// The first is no compiler. Another maker's need not pass through those of Inductor.
std::vector<std::string> stages_up_to(const std::string& compiler) {
  const std::vector<std::string> own{"eager", "aot_eager", "aot_eager_decomp_partition",
                                     "inductor"};
  const auto found = std::find(own.begin() + 1, own.end(), compiler);
  if (found != own.end()) return {own.begin(), found + 1};
  return {"eager", compiler == "eager" ? "Dynamo" : compiler};
}

}  // namespace

void name_stages(const BackendOptions& options, const std::filesystem::path& out,
                 reports::Summary& summary) {
  fuzz::Record& subject = summary.outcome.records.front();
  const bool is_pytorch =
      subject.declaration.version.find(options.compiler.value_or("inductor")) != std::string::npos;
  if (summary.interrupted || !options.compile || !is_pytorch) return;
  std::vector<fuzz::Finding*> unplaced;
  for (fuzz::Finding& finding : subject.findings) {
    const bool is_placed =
        std::ranges::any_of(finding.notes, [](const auto& note) { return note.first == "stage"; });
    if (finding.is_open() && finding.law.empty() && !finding.accepted && !is_placed)
      unplaced.push_back(&finding);
  }
  const std::vector<std::string> stages = stages_up_to(options.compiler.value_or("inductor"));
  for (const std::string& stage : stages) {
    if (unplaced.empty()) return;
    BackendOptions earlier = options;
    earlier.compile = &stage != &stages.front();
    earlier.compiler = earlier.compile ? std::optional(stage) : std::nullopt;
    const bool is_last = &stage == &stages.back();
    const auto backend = is_last ? nullptr : open_backend(options.backend, earlier);
    std::erase_if(unplaced, [&](fuzz::Finding* finding) {
      if (backend && std::ranges::none_of(oracles::judge(*backend, parse_program(finding->program)),
                                          is_finding, &oracles::Judgement::verdict))
        return false;
      finding->notes.emplace_back("stage", stage + " is the first that shows it");
      if (!out.empty() &&
          std::filesystem::path(finding->case_file).parent_path() == (out / "x").parent_path())
        save_finding(out, 0, *finding);
      return true;
    });
  }
}

}  // namespace assay::cli

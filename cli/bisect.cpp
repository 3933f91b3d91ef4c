#include <fmt/format.h>

#include <algorithm>

#include "assay/cli/backends.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/conda.hpp"
#include "assay/cli/printing.hpp"
#include "assay/fuzz/findings/replay.hpp"
#include "assay/fuzz/store/store.hpp"
#include "assay/reports/history.hpp"

namespace assay::cli {
namespace {

reports::History::Answer answer_of(const fuzz::BackendSet& backend_set, const fuzz::Finding& wanted,
                                   std::uint64_t seed) {
  using enum reports::History::Answer;
  const fuzz::Replayed replayed =
      fuzz::replay(backend_set, {.program = wanted.program, .rate = wanted.rate}, seed);
  if (!replayed.finding) return replayed.status() == fuzz::Status::fixed ? good : unjudged;
  return replayed.finding->verdict == Verdict::crash ? crashes : bad;
}

}  // namespace

int bisect_command(CommonOptions common, const std::vector<std::string>& places,
                   std::vector<std::string> pythons, const std::string& conda) {
  if (common.backends.backend == "engine" || common.backends.backend == "torch")
    common.backends.backend = "pytorch";
  common.backends.oracle = "none";
  std::optional<fuzz::Store> store;
  std::vector<fuzz::Finding> findings;
  if (places.size() == 1 && exists(std::filesystem::path(places.front()) / "campaign.db")) {
    findings = store.emplace(places.front(), fuzz::Store::Access::write).findings(0);
    std::erase_if(findings, std::mem_fn(&fuzz::Finding::is_trial));
  } else {
    for (const std::string& file : case_files_in(places))
      findings.push_back({.id = file, .program = text_of(load_case(file, common.seed, {}))});
  }
  if (!conda.empty()) std::ranges::copy(conda_interpreters(conda), std::back_inserter(pythons));
  if (pythons.size() < 2)
    throw UsageError("bisect needs two versions or more: repeat --python, or give --conda");

  reports::History history;
  for (const fuzz::Finding& finding : findings) history.rows.push_back({finding.id});
  for (const std::string& python : pythons) {
    common.backends.python = python;
    const fuzz::BackendSet backend_set = open_backend_set(common.backends);
    history.versions.push_back(backend_set.subject->declaration().version);
    for (std::size_t i = 0; i < findings.size(); ++i)
      history.rows[i].answers.push_back(answer_of(backend_set, findings[i], common.seed));
  }
  for (std::size_t i = 0; i < findings.size() && store; ++i) {
    const auto [first, last] = history.rows[i].bad_range();
    findings[i].first_bad = history.rows[i].was_introduced() ? history.versions[first] : "";
    findings[i].last_bad = last < history.versions.size() ? history.versions[last] : "";
    store->save(0, findings[i]);
  }
  print_out(common.json ? history.json() : history.text());
  return history.has_an_answer() ? 0 : 3;
}

}  // namespace assay::cli

#include "assay/cli/output.hpp"

#include <fmt/format.h>

#include "assay/cli/backends.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/printing.hpp"
#include "assay/fuzz/causes/causes.hpp"
#include "assay/fuzz/store/shards.hpp"
#include "assay/reports/json.hpp"
#include "assay/reports/junit.hpp"
#include "assay/reports/markdown.hpp"
#include "assay/reports/page.hpp"
#include "assay/reports/scripts.hpp"
#include "assay/reports/terminal.hpp"
#include "assay/reports/text.hpp"

namespace assay::cli {
namespace {

namespace fs = std::filesystem;

/// A file's name has at most 255 bytes.
std::string stem_of(const fs::path& out, std::size_t side, const fuzz::Finding& finding) {
  return (side == 0 ? out : out / "oracle") / finding.id.substr(0, 240);
}

}  // namespace

const fuzz::KnownDefects& known_defects() {
  static const fuzz::KnownDefects known(read_case_text(shared_folder() / "found/known.toml"));
  return known;
}

void save_finding(const fs::path& out, std::size_t side, const fuzz::Finding& finding) {
  const std::string stem = stem_of(out, side, finding);
  save_text(stem + ".case", reports::case_file_text(finding));
  if (const std::string script = reports::python_script(finding); !script.empty()) {
    save_text(stem + ".py", script);
    const std::string program = finding.is_trial() ? "" : reports::libtorch_program(finding);
    if (!program.empty()) save_text(stem + ".cpp", program);
  }
  if (const std::string program = reports::c_program(finding); !program.empty())
    save_text(stem + ".c", program);
}

void place_findings(const fs::path& out, fuzz::Outcome& outcome, bool writes) {
  for (std::size_t side = 0; side < outcome.records.size(); ++side) {
    for (fuzz::Finding& finding : outcome.records[side].findings) {
      if (!finding.case_file.empty()) continue;
      finding.case_file = stem_of(out, side, finding) + ".case";
      if (writes) save_finding(out, side, finding);
    }
  }
}

reports::Summary empty_summary(const CommonOptions& common) {
  return {.backend_flags = replay_flags(common.backends),
          .program = common.program,
          .seed = common.seed,
          .strict = common.strict};
}

reports::Summary summary_of(const CommonOptions& common, const fuzz::Store& store) {
  reports::Summary summary{
      .outcome = store.totals(), .program = common.program, .strict = common.strict};
  if (const std::vector<fuzz::Run> runs = store.runs(); !runs.empty()) {
    summary.backend_flags = runs.back().backend_flags;
    summary.seed = runs.back().origin.seed;
    summary.time = runs.back().updated;
    summary.missing_shards = fuzz::missing_shards(runs);
  }
  return summary;
}

fuzz::Baseline load_baseline(const CommonOptions& common) {
  if (common.update_baseline && common.baseline.empty())
    throw UsageError("--update-baseline needs --baseline FILE");
  if (common.reason.find_first_not_of(" \t\r\n") == std::string::npos)
    throw UsageError("--reason is empty");
  if (common.baseline.empty() || (common.update_baseline && !fs::exists(common.baseline)))
    return {};
  if (!fs::is_regular_file(common.baseline))
    throw UsageError(
        fmt::format("there is no baseline {}: --update-baseline writes one", common.baseline));
  return fuzz::parse_baseline(read_case_text(common.baseline), common.baseline);
}

void hold_to_baseline(const CommonOptions& common, const fuzz::Acceptance& acceptance,
                      reports::Summary& summary, const std::optional<GateRecord>& gate) {
  fuzz::Record& subject = summary.outcome.records.front();
  summary.review = acceptance.apply(subject);
  if (!common.update_baseline) return;
  if (summary.interrupted || subject.tally.verdicts.decided() == 0) {
    print_note(
        fmt::format("assay: {} stays as it is, since the run was cut short or decided nothing",
                    common.baseline));
    return;
  }
  fuzz::Baseline next = acceptance.updated(subject, common.strict, common.reason);
  if (gate) std::tie(next.coverage, next.counts) = std::tie(gate->coverage, gate->counts);
  fuzz::note_causes(next, subject, CommonOptions{}.reason);
  save_text(common.baseline, fuzz::baseline_text(next));
  // A related case has an entry too, so this is no count of findings.
  print_note(fmt::format("assay: {} now has {} {}", common.baseline, next.accepted.size(),
                         next.accepted.size() == 1 ? "entry" : "entries"));
  for (fuzz::Finding& finding : subject.findings) {
    if (summary.fails(finding)) finding.accepted = common.reason;
  }
  summary.review.worse.clear();
  summary.review.notes.clear();
  summary.lost_coverage.clear();
}

int conclude(const CommonOptions& common, reports::Summary summary, const Printer& printer) {
  for (fuzz::Record& record : summary.outcome.records) {
    // Each file that `run` is given gets an answer of its own.
    if (!record.findings.empty()) fuzz::arrange(record, known_defects(), summary.files.empty());
  }
  summary.shows_all = common.shows_all || !summary.files.empty();
  if (summary.time == 0) summary.time = fuzz::seconds_since_1970();
  summary.min_cases = common.min_cases;
  // The files come first, so that a closed pipe leaves them whole. One that fails costs no other.
  std::exception_ptr failure;
  for (const auto& [file, report] : {std::pair(&common.junit, &reports::junit_report),
                                     {&common.markdown, &reports::markdown_report},
                                     {&common.html, &reports::html_report}}) {
    try {
      if (!file->empty()) save_text(*file, report(summary));
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }
  print_out(printer       ? printer(summary)
            : common.json ? reports::json_report(summary)
                          : reports::terminal_report(summary));
  if (failure) std::rethrow_exception(failure);
  return summary.exit_status();
}

}  // namespace assay::cli

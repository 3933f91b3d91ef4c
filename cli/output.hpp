#pragma once

// Findings' files, baselines and reports: all that a judging command writes.

#include <filesystem>

#include "assay/cli/commands.hpp"
#include "assay/fuzz/causes/causes.hpp"
#include "assay/fuzz/store/store.hpp"
#include "assay/reports/summary.hpp"

namespace assay::cli {

/// Those that come with the program.
const fuzz::KnownDefects& known_defects();

/// Gives what goes to standard output.
using Printer = std::function<std::string(const reports::Summary&)>;

/// What only the gate writes into a baseline.
struct GateRecord {
  fuzz::Coverage coverage;
  fuzz::OperatorCounts counts;
};

/// Writes its case file and, beside that, its Python and its C++.
void save_finding(const std::filesystem::path& out, std::size_t side, const fuzz::Finding& finding);
/// Names the case file of each finding that has none, and with `writes` saves it.
void place_findings(const std::filesystem::path& out, fuzz::Outcome& outcome, bool writes);

/// A summary that knows how to replay findings, and has no outcome yet.
reports::Summary empty_summary(const CommonOptions& common);
reports::Summary summary_of(const CommonOptions& common, const fuzz::Store& store);

/// Empty without --baseline, or if it is about to be written for the first time.
fuzz::Baseline load_baseline(const CommonOptions& common);
/// Marks what the baseline accepts. With --update-baseline that is everything, and the file is
/// written, with `gate` if there is any. A run that is not whole changes no file.
void hold_to_baseline(const CommonOptions& common, const fuzz::Acceptance& acceptance,
                      reports::Summary& summary, const std::optional<GateRecord>& gate = {});

/// Writes the reports that were asked for, and gives the exit status.
int conclude(const CommonOptions& common, reports::Summary summary, const Printer& printer = {});

}  // namespace assay::cli

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/checking/layer_row.hpp"
#include "assay/fuzz/gate/baseline.hpp"
#include "assay/fuzz/search/exhaustive.hpp"
#include "assay/reports/changes.hpp"
#include "assay/reports/text.hpp"

namespace assay::reports {

/// The tensors that a case file returns, as the back end gave them.
struct FileOutputs {
  std::string file;
  std::vector<std::pair<std::string, Literal>> outputs;
};

/// Everything that a report says of a run.
struct Summary {
  fuzz::Outcome outcome;
  /// For each record, the flags that select its back end in a replay.
  std::vector<std::vector<std::string>> backend_flags;
  /// How this program was called.
  std::string program = "assay";
  std::uint64_t seed = 0;
  bool strict = false;
  bool interrupted = false;
  /// When the run ended, in seconds since 1970.
  double time = 0;
  /// The terminal gets every finding in full, and every remark.
  bool shows_all = true;
  /// A gate that leaves part of its cases out has not passed.
  bool must_be_whole = false;
  std::vector<FileOutputs> files;
  fuzz::Review review;
  std::vector<std::string> lost_coverage;
  std::optional<Changes> changes;
  std::vector<std::string> missing_shards;
  std::int64_t min_cases = 0;
  /// Of a kernel: why its trials are no pass, and the words on what they could show.
  std::string inconclusive;
  std::vector<std::string> notes;
  /// Of two models, in one trial.
  std::vector<checking::LayerRow> layers;
  std::vector<fuzz::WorstError> worst_errors;
  /// Of a model, each with the reason.
  std::vector<std::string> unjudged_nodes;

  bool fails(const fuzz::Finding& finding) const {
    return finding.is_grave(strict) && !finding.accepted;
  }
  /// 0 nothing failed, 1 something did, 3 too little was judged.
  int exit_status() const;
  /// The operators in scope that have no decided step.
  std::set<std::string> never_decided() const;
  /// How many cases failed in a way that the finding explains.
  std::int64_t hits(std::size_t side, const fuzz::Finding& finding) const;
  /// A shell command that judges the finding's case again.
  std::string replay_command(std::size_t side, const fuzz::Finding& finding) const;
};

}  // namespace assay::reports

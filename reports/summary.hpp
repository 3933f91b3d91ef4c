#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/fuzz/campaign.hpp"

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
  std::vector<FileOutputs> files;

  /// 0 nothing failed, 1 something did, 3 nothing could be decided.
  int exit_status() const;
  /// A shell command that judges the finding's case again.
  std::string replay_command(std::size_t side, const fuzz::Finding& finding) const;
};

/// A word for a POSIX shell that stands for exactly this text.
std::string shell_word(const std::string& text);

/// Text from elsewhere as one line, with control characters made visible.
std::string one_line(std::string_view text);

}  // namespace assay::reports

#pragma once

#include "assay/fuzz/findings/replay.hpp"
#include "assay/fuzz/gate/coverage.hpp"

namespace assay::fuzz {

/// Every later release reads every earlier format.
inline constexpr int baseline_format = 1;

/// A finding that a team lives with.
struct Accepted {
  std::string id;
  std::string reason;
  Verdict verdict = Verdict::wrong;
  /// The size of the error, where the failure has one.
  std::optional<double> ulps;
  std::string program;
};

struct Baseline {
  std::vector<Accepted> accepted;
  Coverage coverage;
};

/// Throws std::runtime_error, which names the file and the line.
Baseline parse_baseline(std::string_view text, const std::string& file);
std::string baseline_text(const Baseline& baseline);

/// What became of a baseline's entries.
struct Review {
  /// Their ids.
  std::vector<std::string> fixed, unjudged;
  /// A phrase for each.
  std::vector<std::string> worse;
};

/// A finding is an entry's if it has the id that the entry's case has today, before or after
/// shrinking. So an entry outlives changes to the generator, the shrinker and the ids.
class Acceptance {
 public:
  static std::vector<Replay> replays_for(const Baseline& baseline);
  /// With the results of those replays.
  Acceptance(Baseline baseline, std::vector<std::optional<Replayed>> results);
  /// Where there is no back end to replay on, findings with an entry's id or case stand in.
  static Acceptance by_record(Baseline baseline, const std::vector<Finding>& findings);

  /// Marks the findings that are accepted, and adds those of entries that became worse.
  Review apply(std::vector<Finding>& findings) const;
  /// The entries that are not fixed, and new ones for the grave findings that have none.
  Baseline updated(const std::vector<Finding>& findings, bool strict,
                   const std::string& reason) const;

 private:
  /// The id that an entry's finding has among these, if it is there and the entry is not fixed.
  std::optional<std::string> id_among(std::size_t entry,
                                      const std::vector<Finding>& findings) const;

  Baseline baseline_;
  std::vector<Replayed> results_;
};

}  // namespace assay::fuzz

#pragma once

#include "assay/fuzz/findings/replay.hpp"
#include "assay/fuzz/gate/counts.hpp"
#include "assay/fuzz/gate/coverage.hpp"

namespace assay::fuzz {

/// Every later release reads every earlier format.
inline constexpr int baseline_format = 2;

/// What the cases of a defect had in common when it was accepted.
struct Defect {
  /// The law if there is one, the operators and the mode, as in "gelu vjp".
  std::string place;
  /// What they needed beyond a dense f32 tensor of a few ordinary numbers.
  std::set<std::string> traits;
  ErrorRange errors;
  std::int64_t cases = 1;
};

/// A finding that a team lives with.
struct Accepted {
  std::string id;
  std::string reason;
  Verdict verdict = Verdict::wrong;
  /// The size of the error on its own case, where the failure has one.
  std::optional<double> ulps;
  std::string program;
  /// An entry of format 1 has none, and takes the traits that its case has.
  std::optional<Defect> defect;
  std::optional<Rate> rate;
  /// Entries with one cause share its reason in the file. Each is still matched by itself.
  std::string cause;
};

struct Baseline {
  std::vector<Accepted> accepted;
  Coverage coverage;
  OperatorCounts counts;
  /// The back end that it was written for. Format 1 does not say.
  std::string backend, version;
};

/// Throws std::runtime_error, which names the file and the line.
Baseline parse_baseline(std::string_view text, const std::string& file);
std::string baseline_text(const Baseline& baseline);

/// Gives each entry that has none the cause of its finding. One whose reason is still `usual` takes
/// that of the cause's other entries.
void note_causes(Baseline& baseline, Record record, const std::string& usual);

/// What became of a baseline's entries.
struct Review {
  /// Their ids.
  std::vector<std::string> fixed, unjudged, still_failing;
  /// Of those that still fail, the ones that no finding of this run is like, each with its reason.
  std::vector<std::string> not_met;
  /// Their phrases are in `worse` too.
  std::vector<HigherCount> higher;
  /// A phrase for each.
  std::vector<std::string> worse;
  /// What the comparison could not rely on.
  std::vector<std::string> notes;
};

/// A finding is an entry's if it has the traits that the entry recorded, and is no graver and no
/// larger. An entry's case is only replayed, and never shrunk on the code under test.
class Acceptance {
 public:
  static std::vector<Replay> replays_for(const Baseline& baseline);
  /// With the results of those replays.
  Acceptance(Baseline baseline, std::vector<std::optional<Replayed>> results);
  /// Where there is no back end to replay on, findings with an entry's id or case stand in.
  static Acceptance by_record(Baseline baseline, const std::vector<Finding>& findings);

  /// Marks the findings that are accepted, and adds those of entries that became worse.
  Review apply(Record& record) const;

  /// The entries that are not fixed, and new ones for the grave findings that have none.
  Baseline updated(const Record& record, bool strict, const std::string& reason) const;

 private:
  /// Whether the finding has the entry's traits. No finding has those of one that is fixed.
  bool is_like(std::size_t entry, const Finding& finding, const Record& record) const;
  std::optional<std::string> worsening_of_its_case(std::size_t entry) const;
  bool has_same_cases(const Finding& finding, const Record& record) const;
  std::vector<std::string> notes_on(const Record& record) const;

  Baseline baseline_;
  std::vector<Replayed> results_;
};

}  // namespace assay::fuzz

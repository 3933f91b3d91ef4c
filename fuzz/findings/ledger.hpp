#pragma once

#include <functional>

#include "assay/fuzz/search/backend_set.hpp"
#include "assay/fuzz/search/outcome.hpp"

namespace assay::fuzz {

/// Turns one back end's failures into findings.
class Ledger {
 public:
  Ledger(const BackendSet& backend_set, std::size_t side, std::uint64_t seed)
      : subject_(backend_set.judged()[side]),
        witnesses_(backend_set.witnesses_for(side)),
        seed_(seed) {}

  /// Hangs are never forgotten: shrinking one takes several times the time limit.
  void forget();

  /// A failure that a known finding may explain is shrunk on its 2nd, 4th, 8th... occurrence only.
  /// So a common defect costs little, and a neighbour that it hides still comes out.
  /// `announce` hears its id before it is shrunk, and an empty one when that is over.
  void enter(const Failure& raw, Record& record, const std::function<bool()>& must_stop,
             const std::function<void(const std::string&)>& announce);

 private:
  struct Known {
    Traits traits;
    bool hung;
    /// The gravest and the largest failure that it has stood for.
    int gravity;
    double error;
    /// What the unshrunk program was built like, if it was compiled and needs several steps.
    std::string skeleton;
    /// How its error began, without the numbers, if it is a crash.
    std::string wording;
    std::uint64_t occurrences = 1;

    bool explains(const Failure& raw, const Traits& seen) const;
  };

  Known* relative_of(const Failure& raw, const Traits& seen);

  Subject subject_;
  std::vector<Subject> witnesses_;
  std::uint64_t seed_;
  std::vector<Known> known_;
  /// Those that were run again in a fresh process.
  std::set<std::pair<std::string, Verdict>> confirmed_;
};

}  // namespace assay::fuzz

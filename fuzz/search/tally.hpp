#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <algorithm>
#include "assay/oracles/judging/judge.hpp"

namespace assay::fuzz {

/// How many steps got each verdict. A law's case counts as one step.
struct Counts {
  std::array<std::int64_t, all_verdicts.size()> by_verdict{};

  std::int64_t& operator[](Verdict verdict) {
    return by_verdict[static_cast<std::size_t>(verdict)];
  }
  std::int64_t operator[](Verdict verdict) const {
    return by_verdict[static_cast<std::size_t>(verdict)];
  }
  Counts& operator+=(const Counts& other);
  std::int64_t total() const;
  /// Those that were neither undecided nor unsupported.
  std::int64_t decided() const {
    return total() - (*this)[Verdict::undecided] - (*this)[Verdict::unsupported];
  }
};

/// An operator in one dtype and mode.
struct Cell {
  std::string op;
  std::string dtype;
  std::string mode;
  auto operator<=>(const Cell&) const = default;
};

/// How far off the worst element of each `ok` step was.
struct Accuracy {
  static constexpr std::array<double, 6> ulp_bounds{0.5, 1, 2, 4, 16, 256};
  /// Those up to each bound and past the one before, then the rest.
  std::array<std::int64_t, ulp_bounds.size() + 1> steps{};
  double worst = 0;
};

/// The least and the most of some relative errors.
struct ErrorRange {
  double least = 1, most = 0;

  void widen(const ErrorRange& other) {
    *this = {std::min(least, other.least), std::max(most, other.most)};
  }
};

/// What was judged on one back end.
struct Tally {
  std::int64_t cases = 0;
  Counts verdicts;
  /// Steps after one that stopped.
  std::int64_t not_reached = 0;
  /// A derivative step counts for every operator that it differentiates.
  std::map<Cell, Counts> coverage;
  std::map<std::string, Counts> laws;
  /// The cases of laws, by the label that their check gave them.
  std::map<std::string, std::int64_t> labels;
  /// The back end's own words for what it lacks, and how often.
  std::map<std::string, std::int64_t> unsupported;
  /// Why steps were undecided, and how often.
  std::map<std::string, std::int64_t> undecided;
  /// Of the steps in the mode `value` whose results round.
  std::map<Cell, Accuracy> accuracy;
  /// How many cases failed in a way that each finding explains, by its id.
  std::map<std::string, std::int64_t> hits;
  std::map<std::string, ErrorRange> errors;
  /// By cell: the findings that its failing cases came down to. A law's cell has only its name.
  std::map<Cell, std::set<std::string>> shrunk_to;
  /// Where the case that was added last failed. It is not stored.
  std::vector<Cell> last_failed;
  /// A sum of hashes of the programs that open with each operator. Equal sums mean equal cases.
  std::map<std::string, std::uint64_t> digests;
  /// In the gate: by operator, the text of each case that failed, by a mark that also tells how.
  std::map<std::string, std::map<std::string, std::string>> failing;
  /// How often the back end was started again, because its memory had grown over many cases.
  std::int64_t leaks = 0;
  /// By operator: the steps that were too large to judge whole.
  std::map<std::string, std::int64_t> sampled;
  /// By operator: the elements that were not decided, in steps that are `ok`.
  std::map<std::string, std::int64_t> open_elements;
  /// In compiled programs: by operator, the kinds of step that read it and were decided.
  std::map<std::string, std::set<std::string>> pairs;
  /// Of the distinct compiled programs: the steps that were decided on the first call.
  std::int64_t compiled_steps = 0;

  /// The finding with this id explains the case that was added last.
  void hit(const std::string& id, double error);
  void add(const Program& program, const std::vector<oracles::Judgement>& judgements);
  /// `is_new` says that it is no mere call of the program before it.
  void add_compiled(const Program& program, const std::vector<oracles::Judgement>& judgements,
                    bool is_new);
  void add_failing(const Program& program, const std::vector<oracles::Judgement>& judgements);
  /// A kernel's trial.
  void add(const Cell& cell, const std::string& trial, const oracles::Judgement& judgement);
  void add(std::string_view law, const oracles::Judgement& judgement);
  Tally& operator+=(const Tally& other);
};

}  // namespace assay::fuzz

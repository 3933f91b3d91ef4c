#pragma once

#include "assay/fuzz/findings/ledger.hpp"
#include "assay/fuzz/search/explorer.hpp"

namespace assay::fuzz {

/// Some consecutive cases of a block. Its records have no declarations.
struct Batch {
  Outcome outcome;
  /// How many cases of the block are done with these.
  std::int64_t done = 0;
  /// The block is finished, or the time is up and no more of it follows.
  bool finished = false;
  bool last = false;
};

/// These many cases are drawn before any of them runs, so that they can go in one request.
inline constexpr std::int64_t round_size = 16;

/// Runs the blocks of a plan on one set of back ends, in this process.
class Search {
 public:
  using Clock = std::chrono::steady_clock;

  /// `backend_set` must outlive it.
  Search(const Plan& plan, const BackendSet& backend_set, std::int64_t largest_batch = round_size);

  const Plan& plan() const { return plan_; }

  /// The first `counted` cases are run for what they teach, and left out of the batches.
  /// Shrinking may go on for a while after the time that is `left`.
  void run_block(std::int64_t number, std::int64_t counted, std::optional<Seconds> left,
                 const std::function<void(const Batch&)>& deliver);
  /// The batch that is being delivered is the last.
  void stop() { is_stopped_ = true; }
  /// See `Ledger::enter`.
  void on_shrinking(std::function<void(const std::string&)> announce) {
    announce_ = std::move(announce);
  }

 private:
  struct Drawn {
    Case drawn;
    CaseCost cost;
    /// Of a program that has run: one for each subject.
    std::vector<Trial> trials;
  };

  void run_programs(std::span<Drawn> cases, Explorer& explorer);
  Outcome settle_cases(std::span<Drawn> cases);
  std::optional<Failure> check_law(const properties::SharedCase& law_case, std::size_t side,
                                   Tally& tally) const;
  void adapt_batch_size(Seconds taken);
  bool is_past(Seconds grace) const { return deadline_ && Clock::now() >= *deadline_ + grace; }

  const BackendSet& backend_set_;
  std::vector<Subject> subjects_;
  Plan plan_;
  std::vector<Ledger> ledgers_;
  std::optional<Clock::time_point> deadline_;
  /// The clock is read between batches, so they stay small while a back end is slow.
  std::int64_t batch_size_ = 1;
  std::int64_t largest_batch_;
  bool is_stopped_ = false;
  /// The latest program of the block.
  Program latest_;
  std::function<void(const std::string&)> announce_ = [](const std::string&) {};
};

/// How long shrinking may go on after the time is up.
inline constexpr Seconds shrinking_grace{30};

}  // namespace assay::fuzz

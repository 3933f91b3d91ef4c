#pragma once

#include <deque>

#include "assay/fuzz/search/worker.hpp"

namespace assay::fuzz {

/// Supervises the workers of a plan, and replaces those that die.
class Crew {
 public:
  /// Waits for the first worker. Throws oracles::StartError, with whatever `open_backend_set`
  /// threw. Everything ends early once `interrupted` is true.
  Crew(Plan plan, OpenBackendSet open_backend_set, const std::atomic<bool>* interrupted = nullptr);

  const Plan& plan() const { return plan_; }
  const Greeting& greeting() const { return *greeting_; }
  /// An outcome with the declarations, and nothing else.
  Outcome empty_outcome() const;
  bool is_interrupted() const { return interrupted_ != nullptr && *interrupted_; }

  /// One result for each request, which is empty if it was interrupted or ended a worker.
  std::vector<std::optional<Replayed>> replay(const std::vector<Replay>& requests);

  /// Runs the shard's blocks from `progress` on, and keeps that up to date. `take` gets each new
  /// part of the outcome, and is called every now and then with an empty one.
  void search(Progress& progress, const std::function<void(Outcome)>& take);

 private:
  struct Post {
    std::unique_ptr<Worker> worker;
    bool greeted = false;
    /// What the worker is on: the place of a request, or the number of a block.
    std::optional<std::int64_t> job;
    /// The id of the failure that it is shrinking, if any.
    std::string shrinking;
  };
  struct Heard {
    std::int64_t job;
    Message message;
    bool was_careful;
  };

  /// Waits a moment for messages about jobs.
  std::vector<Heard> listen();
  void hear(Post& post, Message message, std::vector<Heard>& heard);
  Post* idle_post();
  bool is_busy() const;
  std::vector<std::string> being_shrunk() const;

  Plan plan_;
  OpenBackendSet open_backend_set_;
  const std::atomic<bool>* interrupted_;
  std::vector<Post> posts_;
  std::optional<Greeting> greeting_;
};

}  // namespace assay::fuzz

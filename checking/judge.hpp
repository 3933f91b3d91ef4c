// Runs one trial, and decides what it shows.
#pragma once

#include "assay/checking/hidden_terms.hpp"
#include "assay/checking/judgement.hpp"
#include "assay/checking/spoiling.hpp"

namespace assay::checking {

/// The reference raises on the plainest call, in the kernel's dtypes or in f64.
struct NoTruth : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct TrialInputs {
  Call call;
  Directions directions;
};

class Judge {
 public:
  /// The problem must outlive it, and learns which arguments the reference writes.
  Judge(Problem& problem, Trial plain);

  /// Throws std::runtime_error if the check cannot be made as it was described.
  Judgement operator()(const Trial& trial, Depth depth);
  /// As the reference in the kernel's dtypes. That needs no truth, and so is cheap. Throws
  /// Undecided.
  bool gives_the_same_bits(const Trial& trial);
  /// Python that shows the failure without assay. Its large arrays go to `data_file`.
  std::string script(const Trial& trial, const Failure& failure, const std::string& data_file);
  /// They last until the next trial. Throws Undecided.
  TrialInputs inputs_of(const Trial& trial);
  /// The sizes of the kernel's first call with the shapes that this trial has.
  Sizes first_call_like(const Trial& trial) const;
  /// Whether a failure has left the kernel's process of no use, and there can be no other.
  bool is_spoiled() const { return is_spoiled_; }

 private:
  Judgement as_tuned(const Trial& trial, Depth depth);
  void prepare(const Trial& trial);
  void learn_from_the_plain_trial();
  void require_the_domain();
  oracles::Comparison comparison_of(const Observation& seen) const;
  Judgement of_raised(const Raised& raised);
  bool is_random(const oracles::Comparison& comparison, std::size_t claim);
  bool repeats(Trial trial, const Key& key);
  Failure failure_of(const oracles::WrongClaim& wrong, const Observation& seen) const;
  Observation observed(double fresh_memory) const;
  void compare_bits(const Observation& seen, Judgement& judgement);
  void decide(Depth depth, Judgement& judgement);

  Problem& problem_;
  Trial plain_;
  Reference reference_;
  /// Where a trial's tensors begin.
  std::size_t bottom_;
  /// Of the latest trial.
  std::optional<Trial> prepared_;
  Call call_;
  Tuning tuning_;
  Expectation expected_;
  std::optional<Spoiling> spoiling_;
  HiddenTerms hidden_terms_;
  std::optional<double> most_elements_;
  /// By the types of the arguments, and then by the sizes of each trial that had those.
  std::map<std::string, Sizes> first_calls_, first_calls_by_sizes_;
  bool is_spoiled_ = false, knows_the_model_ = false;
};

}  // namespace assay::checking

// Runs one trial, and decides what it shows.
#pragma once

#include "assay/checking/spoiling.hpp"

namespace assay::checking {

struct Judgement {
  Verdict verdict = Verdict::ok;
  std::string reason;
  std::optional<Failure> failure;
  /// A small misfit that did not come again on other draws. The trial is then undecided.
  std::optional<Failure> unconfirmed;
  /// In elements that the reference's operators take or give.
  double work = 0;
  int compilations = 0;
  std::map<std::string, oracles::Sensitivity> sensitivities;
  /// Whether the reference has no answer for these values.
  bool is_outside_the_domain = false;
  /// Whether a row was compared with itself in its batch.
  bool has_lone_row = false;
  /// No other trial could say more.
  bool is_final = false;
  /// What a report must say, such as what could not be compared.
  Names notes;
  Launches launches;
};

/// The reference raises on the plainest call, in the kernel's dtypes or in f64.
struct NoTruth : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A quick judgement takes fewer samples, and a measuring one finds the sensitivities too.
enum class Depth { quick, full, measuring };

class Judge {
 public:
  /// The problem must outlive it, and learns which arguments the reference writes.
  Judge(Problem& problem, Trial plain);

  /// Throws std::runtime_error if the check cannot be made as it was described.
  Judgement operator()(const Trial& trial, Depth depth);
  /// Python that shows the failure without assay. Its large arrays go to `data_file`.
  std::string script(const Trial& trial, const Failure& failure, const std::string& data_file);
  /// The sizes of the kernel's first call with the shapes that this trial has.
  Sizes first_call_like(const Trial& trial) const;
  /// Whether a failure has left the kernel's process of no use, and there can be no other.
  bool is_spoiled() const { return is_spoiled_; }

 private:
  Judgement as_tuned(const Trial& trial, Depth depth);
  void prepare(const Trial& trial);
  void learn_from_the_plain_trial();
  void require_the_domain();
  double hidden_terms(const Expected& result, double terms) const;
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
  Call call_;
  Tuning tuning_;
  Expectation expected_;
  std::optional<Spoiling> spoiling_;
  /// The root mean squares of the plain trial's results, and of its largest terms.
  std::map<Key, double> usual_sizes_;
  double usual_terms_ = 0;
  std::optional<double> most_elements_;
  /// By the types of the arguments, and then by the sizes of each trial that had those.
  std::map<std::string, Sizes> first_calls_, first_calls_by_sizes_;
  bool is_spoiled_ = false;
};

}  // namespace assay::checking

// One kernel and its plain twin, in a Python process. That draws each trial's tensors and measures
// the results where they lie, so no tensor crosses to this side. A trial is a short text.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assay/core/verdict.hpp"
#include "assay/oracles/processes/child_process.hpp"

namespace assay::fuzz {

struct KernelGreeting {
  std::string name, version, dtype;
  std::vector<std::string> modes, notes;
  /// Of the coarsest dtype or precision in use.
  double roundoff = 0;
};

struct DrawnTrial {
  std::string text;
  bool is_large = false;
  /// Its values are the maker's own.
  bool is_as_made = false;
};

struct KernelFault {
  /// "value", "type", "write", "stray write", "changed", "slope", "error", "signal" or "hang".
  std::string kind;
  /// The result or the argument.
  std::string subject;
  /// How many times its limit the error is, and its size relative to the truth.
  double excess = 1e300, error = 1;
  /// Of a wrong value: the worst element, and how many are outside their allowance.
  std::string element, given, truth;
  double allowance = 0;
  std::size_t count = 0;
  std::vector<std::string> hints;
};

struct TrialResult {
  Verdict verdict = Verdict::ok;
  std::string reason;
  std::optional<KernelFault> fault;
  /// In elements that the reference's operators take or give.
  double work = 0;
  /// For each result, the smallest relative error that would have shown.
  std::map<std::string, double> sensitivities;
  /// No other trial could say more.
  bool is_final = false;
  /// If not empty: a plainer trial in place of a refused one, and a failing one that opens with
  /// the first call that had its shapes.
  std::string fallback, with_first_call;
};

struct TrialTraits {
  std::string mode;
  std::vector<std::string> needs;
  std::set<std::string> features;
};

/// A quick one takes fewer samples, and a measuring one finds the sensitivities too.
enum class Hearing { quick, full, measuring };

/// Each call throws std::runtime_error if the check cannot be made as it was described.
class Kernel {
 public:
  /// The limits hold while the kernel itself runs.
  Kernel(std::vector<std::string> command, const oracles::Limits& limits);

  const KernelGreeting& greeting() const { return greeting_; }
  DrawnTrial draw(std::int64_t number);
  TrialResult run(const std::string& trial, Hearing hearing);
  /// The boldest first.
  std::vector<std::string> simpler(const std::string& trial);
  TrialTraits traits(const std::string& trial);
  /// For the trial that failed last. Its large arrays are written to the folder.
  std::string script(const std::string& trial, const std::string& folder);
  /// The next call is a fresh process's first. False if the process is the caller's own.
  bool renew();

 private:
  struct Reply;
  void start();
  Reply ask(const std::string& request);

  std::vector<std::string> command_;
  oracles::Limits limits_;
  std::unique_ptr<oracles::ChildProcess> child_;
  KernelGreeting greeting_;
};

}  // namespace assay::fuzz

// Calls the kernel as a trial says, and watches its memory, its types and its earlier results.
#pragma once

#include "assay/checking/expectation.hpp"

namespace assay::checking {

/// What a kernel did wrong in one trial.
struct Failure {
  enum class Kind {
    value,
    type,
    write,
    stray_write,
    changed,
    slope,
    vanished,
    bits,
    batch,
    bounds,
    race,
    overflow,
    undefined,
    error,
    device,
    signal,
    hang
  };
  Kind kind = Kind::value;
  /// The result or the argument, in words.
  std::string subject;
  std::string reason;
  Key key;
  Names hints;
  Verdict verdict = Verdict::wrong;
  /// How many times its limit the error is, and its size relative to the truth, up to 1.
  double excess = HUGE_VAL, error = 1;
  /// Of a wrong value: the measure, and the worst element.
  oracles::Misfit misfit;
  std::string element, given, truth;
  /// What would make it the kernel's right, if that is plain.
  std::optional<Term> declaration;
  /// Whether the reference multiplies matrices.
  bool has_products = false;
  Tuning tuning;
  /// Whether the trial passes under another tuning.
  bool is_of_tuning = false;
  /// Of a hazard: the kernel's lines.
  Names sources;

  bool is_hazard() const { return kind >= Kind::bounds && kind <= Kind::undefined; }
  /// Whether the process was of no more use.
  bool is_fatal() const { return kind >= Kind::device; }
};

std::string_view name(Failure::Kind kind);
Failure failure_of(const Hazard& hazard);

struct Observation {
  /// In the order of the expected results, if the kernel neither raised nor failed.
  std::vector<Array> results;
  std::optional<Raised> raised;
  std::optional<Failure> failure;
  Names notes;
  int compilations = 0;
  Launches launches;
};

/// The kernel's calls in one trial.
struct KernelCalls {
  Request main;
  std::optional<Request> earlier, later, alone;

  static KernelCalls of(const Problem& problem, const Call& call, const Expectation& expected);
};

Observation observe(const Problem& problem, const Call& call, const Expectation& expected,
                    double fresh_memory = NAN, const Tuning& tuning = {});

}  // namespace assay::checking

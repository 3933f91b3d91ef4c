#pragma once

// A finding is plain data, so that it can leave a worker, rest in a store and be reported later.

#include <optional>
#include <string>
#include <vector>

#include <set>
#include "assay/core/verdict.hpp"
#include "assay/fuzz/findings/origin.hpp"

namespace assay::fuzz {

/// What one implementation gave for the element at fault, or why it gave nothing.
struct Answer {
  std::string backend;
  std::string text;
};

/// One element of the result at fault.
struct ValueRow {
  /// Such as "y[0,1]".
  std::string element;
  std::string truth;
  std::string allowance;
  /// For each of the finding's answers: the value, and whether it is outside the allowance.
  std::vector<std::pair<std::string, bool>> values;
};

/// The element that decided the verdict.
struct WorstElement {
  std::size_t result = 0;
  /// In row-major order.
  std::size_t index = 0;
  std::string name;
  /// With a few more digits than its dtype has.
  std::string truth;
  /// As the nearest 64-bit number, in the case notation.
  std::string expected;
  double allowance = 0;
  std::string allowance_text;
  /// The size of the error.
  double ulps = 0;
  /// In words. An earlier release stored none.
  std::string error_text;
  /// How many elements of the step are outside their allowance.
  std::size_t count = 0;
  /// As the Mismatch has it.
  std::string left_in;
};

/// `unjudged` means that the back end no longer takes the case, or that nothing can be told.
enum class Status { fresh, still_failing, flaky, fixed, unjudged };

/// "new", "still failing", ...
std::string_view name(Status status);

/// How often a case that does not always fail did so, when it was run again.
struct Rate {
  std::int64_t failures = 0, runs = 0;

  /// How many runs must pass before it counts as fixed: at half its rate, it would pass them by
  /// luck once in a million.
  std::int64_t runs_to_clear() const;
};

/// How a failure shows.
enum class Symptom {
  signal,
  hang,
  exception,
  write,
  non_finite,
  zero,
  gross,
  slight,
  shape,
  dtype,
  acceptance,
  law
};
std::string_view name(Symptom symptom);

/// The plainest inputs on which it shows. Special ones are zeros, ties and the like.
enum class Reach { ordinary, special, extreme };
std::string_view name(Reach reach);

/// In the order of harm. A `plain` call has ordinary values, no oddity and at most one derivative.
/// What is `internal` does not show through the library's public function.
enum class Tier {
  memory,
  plain,
  plain_exception,
  unusual,
  special,
  slight,
  internal,
  extreme,
  exception,
  fragile
};

/// What a finding's case and evidence show. Ranks and causes are made from it.
struct Profile {
  Symptom symptom = Symptom::gross;
  Reach reach = Reach::ordinary;
  /// The plainest inputs on which it is far off. There are none if it is only ever slight.
  std::optional<Reach> far_off;
  Tier tier = Tier::plain;
  /// How many derivatives deep it is.
  int order = 0;
  std::set<std::string> operators, features;
  /// Those of its inputs and its step.
  std::set<std::string> dtypes;
  /// What is unusual beside its values: "complex", "mixed dtypes", "empty", "extreme argument", ...
  std::set<std::string> oddities;
  /// An error's first line, without its numbers and dtypes.
  std::string error_text;
};

/// A defect that was found before, as corpus/found/known.toml has it.
struct KnownDefect {
  std::string name, summary, thread;
  std::vector<std::string> versions;
};

/// A kernel's trial opens so, and no program does.
inline bool is_trial_text(std::string_view text) {
  return text.starts_with("kernel: ") && text.find("\nseed: ") != std::string_view::npos;
}

struct Finding {
  std::string id;
  Verdict verdict = Verdict::wrong;
  std::string reason;
  /// Each is empty where it does not apply. Several operators are joined by "+".
  std::string law, op, mode, dtype;

  /// The features of its Traits. A finding that an earlier release stored has none.
  std::optional<std::set<std::string>> features;
  /// As Failure::error gives it.
  double error = 1;
  std::optional<Rate> rate;
  /// How often its case fails with ordinary values in place of its own, and its largest error then.
  std::optional<Rate> ordinary;
  double ordinary_error = 0;
  /// A known mistake that would give this very answer, if one would.
  std::string mistake;
  /// Whether libtorch passes once it is called as Python's public function would call it.
  bool is_internal = false;
  /// The versions that `assay bisect` placed it between. The first is empty if all were bad.
  std::string first_bad, last_bad;
  /// The case, as its file has it.
  std::string program;
  /// The step at fault.
  std::size_t step = 0;
  std::string step_text;
  /// The operator steps and the largest input, if the case is a program.
  std::optional<std::int64_t> steps, elements;
  /// Lower is simpler.
  std::vector<std::int64_t> complexity;

  std::optional<WorstElement> worst;
  /// A result and another tensor, if it is wrong that they share a storage, or that they do not.
  std::vector<std::string> misaliased;
  bool should_share = false;
  /// What the step's results must be, such as "f32[2]". There are none if it is invalid.
  std::vector<std::string> true_types;
  /// The back end at fault first.
  std::vector<Answer> answers;
  std::vector<ValueRow> table;
  /// More that is known of it, each with its label.
  std::vector<std::pair<std::string, std::string>> notes;
  /// The case in the back end's own Python, if it writes any.
  std::string python;
  /// Whether its script failed too, if that could be run.
  std::optional<bool> script_reproduces;

  Origin origin;
  Status status = Status::fresh;
  /// When the status was settled, in seconds since 1970.
  double checked = 0;

  /// Why a baseline accepts it. This and those after it belong to one report, and are not stored.
  std::optional<std::string> accepted;
  std::string case_file;
  /// Further cases of it, which are no graver. A report does not count them as findings.
  std::vector<Finding> related;
  Profile profile;
  std::optional<KnownDefect> known;
  /// The id of the first finding that has its cause.
  std::string cause;

  /// Whether it is one of `assay check`.
  bool is_trial() const { return is_trial_text(program); }
  /// Whether its back end wrote C, and not Python.
  bool has_c() const { return python.starts_with("#include"); }
  bool is_open() const { return status <= Status::flaky; }
  /// Whether it fails a run, were it not accepted.
  bool is_grave(bool strict) const { return is_open() && (strict || verdict != Verdict::fragile); }
};

/// Adds a finding, or joins it to the one with its id. That keeps the first origin, the last status
/// and the simplest of the gravest cases that still fail, in whatever order they come. Returns the
/// finding if it is new or has a new case or status.
Finding* absorb(std::vector<Finding>& findings, Finding seen);

}  // namespace assay::fuzz

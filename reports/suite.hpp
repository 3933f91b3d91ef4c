// What `pytest --assay` says of the comparisons in a suite of tests.
#pragma once

#include <string>
#include <vector>

#include "assay/checking/assertion.hpp"

namespace assay::reports {

/// One comparison in one test, or what the watch on its memory saw.
struct SuiteEntry {
  /// The test, and the comparison's number in it.
  std::string id;
  /// FILE:LINE, and the tolerance as the test gave it.
  std::string place, tolerance;
  std::string dtype;
  /// The name of a verdict, "note", or "silent" for a test that passed with no comparison.
  std::string verdict;
  std::string reason;
  /// Of a finding: what its test fails with, and the call of `assay.check` if that is known.
  std::string text, check;
  /// Whether it is within its own tolerance, and whether its test failed without assay.
  bool is_close = true, has_failed = false;
  bool is_comparison = true, is_accepted = false;
  /// As in checking::AssertionVerdict.
  double error = 0, ulps = 0, admitted = 0;

  bool is_wrong() const { return verdict == "wrong" || verdict == "imprecise"; }
  /// A test may assert that two values differ.
  bool is_finding() const { return is_wrong() && is_close; }
};

struct Suite {
  std::vector<SuiteEntry> entries;
  /// The baseline's entries that are right now.
  std::vector<std::string> fixed;
};

/// Some lines that say what the judge found, beside what the test's own tolerance did.
std::string assertion_text(const SuiteEntry& entry, const checking::Assertion& assertion,
                           const checking::AssertionVerdict& found);
/// The same in a few words.
std::string assertion_reason(const checking::AssertionVerdict& found);
std::string suite_text(const Suite& suite);
/// One HTML page that loads nothing.
std::string suite_page(const Suite& suite);

}  // namespace assay::reports

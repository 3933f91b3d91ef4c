#pragma once

// What reports say in the same words, whatever their format.

#include "assay/reports/census.hpp"

namespace assay::reports {

/// Labels and values, each on one line.
using Rows = std::vector<std::pair<std::string, std::string>>;

/// The verdict, but "exception" for a crash in which the library only raised an error.
std::string_view tag_of(const fuzz::Finding& finding);
/// The mistake, the wrong value beside the true one, or the error's message.
std::string gist_of(const fuzz::Finding& finding);
std::string versions_text(const fuzz::Finding& finding);
/// What follows its id in a list: " (new)", " (known defect)", both or nothing.
std::string marks_text(const Summary& summary, const fuzz::Finding& finding);

/// "wrong: gelu-vjp-wrong-strided (3 cases, still failing)"
std::string heading(const Summary& summary, std::size_t side, const fuzz::Finding& finding);
/// The place of the failure, the truth, and what each implementation gave.
Rows evidence(const fuzz::Finding& finding);
std::string origin_text(const fuzz::Origin& origin);

struct Remark {
  std::string title;
  std::vector<std::string> items;
  bool fails = false;
};

/// What became of earlier findings: those of the other campaign, or else of this one's own runs.
/// Some may have no items.
std::vector<Remark> history_remarks(const Summary& summary);
/// All that is not an open finding or a count: what was accepted, fixed, lost or changed.
std::vector<Remark> remarks(const Summary& summary);

std::string conclusion(const Summary& summary);

/// Why steps were undecided or unsupported: the `most` commonest reasons of each.
std::vector<std::string> reason_lines(const fuzz::Tally& tally, std::size_t most);

}  // namespace assay::reports

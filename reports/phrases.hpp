#pragma once

// What reports say in the same words, whatever their format.

#include "assay/fuzz/causes/causes.hpp"
#include "assay/reports/summary.hpp"

namespace assay::reports {

/// Labels and values, each on one line.
using Rows = std::vector<std::pair<std::string, std::string>>;

/// The verdict, but "exception" for a crash in which the library only raised an error.
std::string_view tag_of(const fuzz::Finding& finding);
/// The mistake, the wrong value beside the true one, or the error's message.
std::string gist_of(const fuzz::Finding& finding);
std::string versions_text(const fuzz::Finding& finding);
/// Those that are not fixed and not accepted.
std::vector<fuzz::Cause> open_causes(const fuzz::Record& record);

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

/// All that is not an open finding or a count: what was accepted, fixed, lost or changed.
std::vector<Remark> remarks(const Summary& summary);

std::int64_t open_findings(const fuzz::Record& record);
/// "812 ok, 2 wrong, 14 undecided, 0 unsupported"
std::string steps_text(const fuzz::Tally& tally);
std::string conclusion(const Summary& summary);

/// Why steps were undecided or unsupported: the `most` commonest reasons of each.
std::vector<std::string> reason_lines(const fuzz::Tally& tally, std::size_t most);

}  // namespace assay::reports

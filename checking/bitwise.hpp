// Whether a kernel gives the same bits again: in a second call, or for a row that comes alone.
#pragma once

#include "assay/checking/observation.hpp"

namespace assay::checking {

/// Of the results of two equal calls.
std::optional<Failure> unequal_repeat(const Expectation& expected, const Observation& first,
                                      const Observation& second);

/// One index of the first axis of the outputs, as a call of its own.
struct LoneRow {
  std::int64_t row = 0;
  Call call;

  /// The reference shows which arguments have that axis. Nothing if no choice of them gives the
  /// row.
  static std::optional<LoneRow> of(const Problem& problem, Reference& reference, const Call& call,
                                   const Expectation& expected);

  Request request(const Problem& problem) const;
  /// Calls the kernel. Throws Undecided if it raises.
  std::optional<Failure> unequal_to(const Problem& problem, const Expectation& expected,
                                    const Observation& batch) const;
};

}  // namespace assay::checking

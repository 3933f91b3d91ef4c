#pragma once

// Short programs that go wrong if a compiler moves a read past a write, or takes a copy for a view.

#include "assay/properties/generate/draft.hpp"

namespace assay::properties {

enum class Hazard {
  written_after_use,    // y = op(x), then x is written
  written_when_saved,   // the same, and the backward pass needs y
  read_after_write,     // x is written, then op reads it through a view, a flip or a shift
  updated_from_itself,  // op reads x in that way, and its result goes into x
  overlapping_inputs,   // op reads one input and another is written; an earlier call may differ
  result_written,       // y = op(x), then y is written
  copied_then_written,  // op(x) goes into another input, then x is written
  written_in_a_view,    // op writes into a part of an input
  result_shifted        // a part of op(x) replaces another; this one needs no writes
};
inline constexpr int hazard_count = 9;

/// Fills an empty draft. A null `op` stands for a step that changes nothing, such as x * 1 or
/// x[0:]. After a false, the draft is of no use.
bool append_hazard(Draft& draft, Hazard hazard, const Signature* op);

/// Gives a program with two inputs on one storage an earlier call, on which they lay otherwise.
Program with_moved_overlap(Program program, Random& random);

}  // namespace assay::properties

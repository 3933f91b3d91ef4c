#pragma once

// What a back end may do to a value between two steps, or on its way into one.

#include "assay/reference/ops/call.hpp"

namespace assay::reference {

/// Between fused steps, a value may be rounded to its dtype or be kept as it was worked.
Scalar stored_or_not(Scalar x);

/// Throws if an exact result, which later steps take at its word, could have been another.
void require_settled(const Array& hidden);

/// Throws if the step's formula would take the centres of these operands for their values.
void require_separate(const Step& step, const std::vector<Array>& operands);

/// Whether a NaN that the step gives could as well be a number. At an infinity the limit is right
/// too, and a rounded exponent of a negative base may be whole.
bool has_open_nans(const Step& step, const std::vector<Array>& operands, bool is_hidden);

/// Whether the step tells 0 from -0 in this operand.
bool minds_the_sign_of_zero(const Step& step, const Array& operand);

/// Only a zero that was moved has a sign. Any other becomes a ball around zero.
Scalar with_open_sign(Scalar x);

Array with_unknown_nans(const Array& x);

/// The operand of this name, as the back end declares that the step may round it.
std::optional<Array> narrowed_operand(const Step& step, const std::string& name, const Array& x);

/// The same for its result.
Array narrowed_result(const Step& step, Array y);

/// The later batch_norm that a compiler may fold into the step's weight and bias, or null.
const Step* norm_to_fold(const Program& program, const Step& step);

/// With s = γ/σ, folding stores w·s and (b - μ)·s, so each element of `x` rounds once more. It may
/// also overflow there, if `norm` is given.
Array with_a_norm_folded(const Step& step, const Array& x, const Call* norm);

}  // namespace assay::reference

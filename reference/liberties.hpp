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

/// The operands that the step may round to TF32.
std::vector<std::string> tf32_factors(const Step& step, const Conventions& conventions);

/// An f32 factor, rounded or cut to 11 bits. So is the derivative that meets it.
Scalar in_tf32(Scalar x);

}  // namespace assay::reference

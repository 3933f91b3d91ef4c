// Experiments on a shrunk failure, which tell how much it matters and what may cause it.
#pragma once

#include "assay/fuzz/findings/failure.hpp"
#include "assay/fuzz/findings/finding.hpp"

namespace assay::fuzz {

/// Shrinking leaves zeros and ones, which hide how ordinary a defect is. This runs the case with
/// ordinary values, and notes how often it fails then.
void try_ordinary_values(Finding& finding, const Failure& failure, oracles::Backend& backend);

/// Whether libtorch passes the case once it is called as Python's public function would call it.
bool passes_through_python(const Failure& failure, oracles::Backend& backend);

inline constexpr std::string_view worked_in_f32 = "f64 is worked in f32";
inline constexpr std::string_view sums_in_16_bits = "partial sums are rounded to 16 bits";
inline constexpr std::string_view strides_ignored = "strides are ignored";
inline constexpr std::string_view conjugate_missing = "a conjugate is missing, or is one too many";
inline constexpr std::string_view imaginary_part_dropped = "the imaginary part is dropped";

/// The first of those mistakes with which the reference gives all of `actual`, or nothing.
std::string_view mistake_behind(const Failure& failure, const Literal& actual,
                                const Conventions& conventions);

}  // namespace assay::fuzz

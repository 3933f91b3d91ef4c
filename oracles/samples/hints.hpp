// Describes a wrong result. Each hint is checked on all elements, and none guesses at a cause.
#pragma once

#include "assay/oracles/samples/error_model.hpp"

namespace assay::oracles {

/// Opens the hint that a common factor is all that is wrong.
inline constexpr std::string_view factor_hint = "it is the true result times a factor of ";

/// How many elements are wrong, and the stretch of each axis to which they keep.
std::vector<std::string> region_hints(std::span<const std::uint8_t> outside, const Shape& shape);
std::vector<std::string> value_hints(const ErrorModel& model, const Array& given,
                                     const Misfit& misfit);
std::string reason_for(const Misfit& misfit);

}  // namespace assay::oracles

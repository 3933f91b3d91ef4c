#pragma once

#include "assay/oracles/judging/second_opinions.hpp"

namespace assay::oracles {

/// The finding, if the elements of one result are each inside their allowance and too far off
/// together. Its mismatch is an element that has more than its share of the error, with that share
/// as its allowance.
std::optional<Judgement> judge_together(std::size_t result, const reference::TrueTensor& truth,
                                        const std::vector<Number>& actual,
                                        SecondOpinions& opinions);

}  // namespace assay::oracles

// Other values for indices, labels and offsets, which keep to all that the maker's values have in
// common.
#pragma once

#include "assay/checking/problem.hpp"

namespace assay::checking {

/// Asks the maker for several draws. An argument that nothing can be told of has no entry.
std::map<std::string, IntegerRule> infer_integers(const Problem& problem);

/// Those that the rule allows.
Names integer_kinds(const IntegerRule& rule);

/// The values of one argument. Those with one length are changed alike, since they may be columns
/// of one table.
std::vector<double> varied_integers(const Argument& argument, const IntegerRule& rule,
                                    const std::string& kind, std::uint64_t seed);

/// The argument that names one element in each row of `x`, or null.
const Argument* labels_of(const Argument& x, std::span<const Argument> arguments);

}  // namespace assay::checking

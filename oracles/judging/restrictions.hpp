#pragma once

// Whether a step lies inside a back end's declaration.

#include "assay/oracles/judging/restriction_flags.hpp"
#include "assay/reference/evaluate.hpp"

namespace assay::oracles {

const Restriction& restriction_of(const Declaration& declaration, const Signature& op);

/// What a step needs that is not declared, such as "the dtype f16", or nothing. Tensors that
/// `known` lacks are taken to be fine.
std::string undeclared(const Declaration& declaration, const Program& program, std::size_t step,
                       const reference::Lookup& known);

/// Whether only a back end with the capability `writes` can run the step.
bool needs_writes(const Program& program, const Step& step);

}  // namespace assay::oracles

#pragma once

#include <span>

#include "assay/core/notation/arguments.hpp"

namespace assay::notation {

/// The operator or derivative step of this name. The error suggests a close one.
const Signature& known_signature(std::string_view name, Position where);

/// One argument for each parameter, in the form that its Takes states, with defaults filled in.
std::vector<Argument> bind_arguments(const Signature& op, std::span<const WrittenArgument> written,
                                     Position call);

}  // namespace assay::notation

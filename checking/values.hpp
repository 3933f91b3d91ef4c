// Gives a call's arguments the values that its trial names, inside their domains.
#pragma once

#include "assay/checking/call.hpp"

namespace assay::checking {

/// Also sets the call's growths. Throws Undecided.
void vary_arguments(const Problem& problem, Call& call);

/// With the values that an overlapping layout can hold: its first stretch, over and over.
Array repeated(SharedMemory& memory, const Array& array, const std::string* layout);

/// In parts.
std::int64_t row_length(const Array& array);

}  // namespace assay::checking

#pragma once

// Plain data as one line of JSON. Stores hold findings and runs in this form, so a key of theirs
// keeps its name and meaning, and a new one needs a default.

#include <string>
#include <string_view>

namespace assay::fuzz {

/// For Finding, Run, Task and Message.
template <class Data>
std::string encoded(const Data& data);

/// Throws std::runtime_error.
template <class Data>
Data decoded(std::string_view line);

}  // namespace assay::fuzz

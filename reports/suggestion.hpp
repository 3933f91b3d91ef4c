// The options that would declare what a kernel relies on, as a line to paste.
#pragma once

#include "assay/checking/coverage.hpp"

namespace assay::reports {

/// For `assay.check`. A keyword that was given already comes with all that it held.
std::string suggested_keywords(const checking::Coverage& coverage);
/// To add to the command.
std::vector<std::string> suggested_flags(const checking::Coverage& coverage);
/// The line, and what it gives up. `is_enough` if nothing else has failed.
std::string suggestion_text(const checking::Coverage& coverage, bool is_python, bool is_enough);

}  // namespace assay::reports

#pragma once

#include <map>
#include <string>

#include "assay/core/program.hpp"

namespace assay::properties {

using Renaming = std::map<std::string, std::string>;

void rename(Argument& argument, const Renaming& renaming);

/// The same program with its inputs in the order of use and called x, g or t, its results y, and
/// its derivatives dx or dy.
Program with_plain_names(Program program);

void rename(Step& step, const Renaming& renaming);

/// What `with_plain_names` calls each tensor.
Renaming plain_names(const Program& program);

}  // namespace assay::properties

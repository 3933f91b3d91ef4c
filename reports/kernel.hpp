// What `assay check` prints.
#pragma once

#include "assay/reports/summary.hpp"

namespace assay::reports {

std::string kernel_text(const Summary& summary, std::optional<double> sensitivity);
/// The keys of `fuzz`, and those of `gradcheck`.
std::string kernel_json(const Summary& summary, std::optional<double> sensitivity);

}  // namespace assay::reports

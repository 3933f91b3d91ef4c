#pragma once

#include "assay/gradcheck/report.hpp"

namespace assay::reports {

std::string gradcheck_text(const gradcheck::Report& report);
std::string gradcheck_json(const gradcheck::Report& report);
/// One page that needs no other file.
std::string gradcheck_html(const gradcheck::Report& report);

}  // namespace assay::reports

#pragma once

#include "assay/gradcheck/report.hpp"
#include "assay/reports/json_text.hpp"

namespace assay::reports {

std::string gradcheck_text(const gradcheck::Report& report);
Json gradcheck_json(const gradcheck::Report& report);
/// One page that needs no other file.
std::string gradcheck_html(const gradcheck::Report& report);

}  // namespace assay::reports

#pragma once

#include <optional>
#include <span>
#include <string>

#include "assay/fuzz/support.hpp"

namespace assay::reports {

struct ListedOperator {
  const Signature* op;
  std::optional<fuzz::Support> support;
};

/// One operator a line, its name first.
std::string operators_text(std::span<const ListedOperator> listed);
std::string operators_json(std::span<const ListedOperator> listed);

}  // namespace assay::reports

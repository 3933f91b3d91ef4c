#pragma once

#include <optional>
#include <span>
#include <string>

#include "assay/fuzz/support.hpp"
#include "assay/properties/laws/law.hpp"

namespace assay::reports {

struct ListedOperator {
  const Signature* op;
  std::optional<fuzz::Support> support;
};

/// One operator a line, its name first.
std::string operators_text(std::span<const ListedOperator> listed);
std::string operators_json(std::span<const ListedOperator> listed);

/// One law a line, its name first.
std::string laws_text(std::span<const properties::Law> laws);
std::string laws_json(std::span<const properties::Law> laws);

}  // namespace assay::reports

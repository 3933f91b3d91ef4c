#pragma once

#include <optional>
#include <span>
#include <string>

#include "assay/fuzz/adapters/adapter_check.hpp"
#include "assay/fuzz/adapters/support.hpp"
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

std::string adapter_text(const oracles::Declaration& backend,
                         std::span<const fuzz::AdapterTest> tests);
std::string adapter_json(const oracles::Declaration& backend,
                         std::span<const fuzz::AdapterTest> tests);

}  // namespace assay::reports

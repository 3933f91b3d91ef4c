#pragma once

#include <span>
#include <vector>

#include "assay/properties/laws/law.hpp"

namespace assay::properties {

/// Every law, family by family.
std::span<const Law> laws();

/// The laws whose names start with `prefix`.
std::vector<const Law*> laws_under(std::string_view prefix);

/// A case file's text: the `law:` line, then the body.
std::string law_case_text(const LawCase& law_case);

/// The case of a text that opens with `law: NAME`, comments aside, and null for any other text.
/// Throws NotationError, whose position counts the lines of the whole text.
SharedCase parse_law_case(std::string_view text, const CaseSource& source = {});

std::vector<Law> roundtrip_laws();
std::vector<Law> index_laws();
std::vector<Law> layout_laws();
std::vector<Law> write_laws();
std::vector<Law> algebra_laws();
std::vector<Law> refusal_laws();
std::vector<Law> tape_laws();
std::vector<Law> derivative_laws();
std::vector<Law> scalar_rule_laws();
std::vector<Law> nested_laws();
std::vector<Law> unification_laws();
std::vector<Law> solving_laws();
std::vector<Law> type_value_laws();
std::vector<Law> typing_laws();

}  // namespace assay::properties

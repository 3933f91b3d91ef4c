#include "assay/reference/types/terms.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace assay::reference::types {
namespace {

/// The binders around a term, from the inside out.
using Scopes = std::vector<std::vector<std::string>>;

Term position(std::size_t outward, std::size_t index) {
  return {Form::position, fmt::format("{}.{}", outward, index)};
}

/// Turns variables into positions, or positions into variables.
Term translated(Term term, Scopes scopes, const std::string* stem) {
  for (std::size_t outward = 0; outward < scopes.size() && term.parts.empty(); ++outward) {
    for (std::size_t index = 0; index < scopes[outward].size(); ++index) {
      Term named{Form::variable, scopes[outward][index]};
      if (stem == nullptr && term == named) return position(outward, index);
      if (stem != nullptr && term == position(outward, index)) return named;
    }
  }
  for (std::size_t index = 0; stem != nullptr && index < term.binders.size(); ++index)
    term.binders[index] = fmt::format("{}{}_{}", *stem, scopes.size(), index);
  if (!term.binders.empty()) scopes.insert(scopes.begin(), term.binders);
  if (stem == nullptr) std::ranges::fill(term.binders, "");
  for (Term& part : term.parts) part = translated(part, scopes, stem);
  return term;
}

bool match(const Term& special, const Term& general, Replacements& values) {
  if (general.is_unknown())
    return values.try_emplace(text(general), special).first->second == special;
  const auto match_part = [&](const Term& a, const Term& b) { return match(a, b, values); };
  return same_head(special, general) &&
         std::ranges::equal(special.parts, general.parts, match_part);
}

std::string list(const Terms& parts, std::size_t first, std::size_t end,
                 const char* separator = ", ") {
  std::string all;
  for (std::size_t i = first; i < end; ++i) all += (i == first ? "" : separator) + text(parts[i]);
  return all;
}

std::string binders_text(const Term& term) {
  return term.binders.empty() ? "" : fmt::format("<'{}>", fmt::join(term.binders, ",'"));
}

std::string function_text(const Term& term) {
  const std::string where =
      term.constraints == 0 ? "" : " where {" + list(term.parts, 0, term.constraints) + "}";
  return fmt::format("fn{}({}){} -> {}", binders_text(term),
                     list(term.parts, term.constraints, term.parts.size() - 1), where,
                     text(term.parts.back()));
}

}  // namespace

bool same_head(const Term& a, const Term& b) {
  return a.form == b.form && a.name == b.name && a.parts.size() == b.parts.size() &&
         a.binders.size() == b.binders.size() && a.constraints == b.constraints;
}

bool contains(const Term& term, const std::function<bool(const Term&)>& wanted) {
  return wanted(term) ||
         std::ranges::any_of(term.parts, [&](const Term& part) { return contains(part, wanted); });
}

Term map_leaves(Term term, const std::function<Term(const Term&)>& rewrite) {
  if (term.parts.empty()) return rewrite(term);
  for (Term& part : term.parts) part = map_leaves(std::move(part), rewrite);
  return term;
}

Terms unknowns(const Term& term) {
  Terms found;
  contains(term, [&](const Term& part) {
    if (part.is_unknown() && std::ranges::count(found, part) == 0) found.push_back(part);
    return false;
  });
  return found;
}

std::set<std::string> free_variables(const Term& term) {
  std::set<std::string> found;
  contains(with_positions(term), [&](const Term& part) {
    if (part.form == Form::variable) found.insert(part.name);
    return false;
  });
  return found;
}

Term with_positions(const Term& term) { return translated(term, {}, nullptr); }
Term with_binders(const Term& term, const std::string& stem) { return translated(term, {}, &stem); }

Term canonical(const Term& term) {
  const Terms all = unknowns(term);
  return map_leaves(with_positions(term), [&](Term leaf) {
    if (leaf.is_unknown() && leaf.name.starts_with('#'))
      leaf.name = fmt::format("#{}", std::ranges::find(all, leaf) - all.begin());
    return leaf;
  });
}

/// With positions in place of bound variables, nothing can be captured.
Term substituted(const Term& term, const Replacements& replacements) {
  return with_binders(map_leaves(with_positions(term), [&](const Term& leaf) {
    const auto found = replacements.find(leaf.name);
    return leaf.form == Form::variable && found != replacements.end()
               ? with_positions(found->second)
               : leaf;
  }));
}

bool is_instance(const Term& special, const Term& general) {
  Replacements values;
  return match(with_positions(special), with_positions(general), values);
}

std::string text(const Term& term) {
  const std::string parts =
      term.form == Form::function
          ? ""
          : list(term.parts, 0, term.parts.size(), term.form == Form::tensor ? "," : ", ");
  switch (term.form) {
    case Form::variable: return "'" + term.name;
    case Form::global: return "@" + term.name;
    case Form::hole: return "?" + term.name;
    case Form::tensor: return term.name + "[" + parts + "]";
    case Form::prim: return "Prim[" + term.name + "]";
    case Form::pointer:
      return "Ptr[" + parts + (term.name == "global" ? "" : ", " + term.name) + "]";
    case Form::ref: return "Ref[" + parts + "]";
    case Form::tuple: return "(" + parts + (term.parts.size() == 1 ? ",)" : ")");
    case Form::function: return function_text(term);
    case Form::call: return "Call[" + parts + "]";
    case Form::relation:
    case Form::constructor: return term.name + "(" + parts + ")";
    case Form::data: return "data @" + term.name + binders_text(term) + " {" + parts + "}";
    case Form::any: return "Any";
    default: return term.name;
  }
}

}  // namespace assay::reference::types

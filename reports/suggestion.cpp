#include "assay/reports/suggestion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "assay/reports/json_text.hpp"
#include "assay/reports/text.hpp"

namespace assay::reports {
namespace {

using checking::Domain;
using checking::Term;

std::string literal(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string python_value(const Term& term) {
  const Domain domain = term.option == "domain" ? Domain::parse(term.value) : Domain{};
  const auto end = [](double x) {
    return std::isinf(x) ? fmt::format("float(\"{}\")", x) : fmt::format("{}", x);
  };
  if (domain.kind == Domain::Kind::between)
    return fmt::format("({}, {})", end(domain.low), end(domain.high));
  return domain.kind == Domain::Kind::function ? "..." : literal(term.value);
}

std::string keyword(const std::string& option, const checking::Terms& terms) {
  if (option == "precision") return "precision=" + literal(terms.back().value);
  const bool is_a_dict = option == "domain" || option == "layout";
  std::vector<std::string> items;
  for (const Term& term : terms) {
    if (is_a_dict)
      items.push_back(literal(term.name.empty() ? "*" : term.name) + ": " + python_value(term));
    for (const std::string& word :
         option == "dtypes" ? checking::split(term.value, ",") : checking::Names{term.name}) {
      if (!is_a_dict) items.push_back(literal(word));
    }
  }
  return is_a_dict ? fmt::format("{}s={{{}}}", option, fmt::join(items, ", "))
                   : fmt::format("{}=[{}]", option, fmt::join(items, ", "));
}

}  // namespace

std::string suggested_keywords(const checking::Coverage& coverage) {
  std::vector<std::string> keywords;
  for (const char* option : {"mutates", "dtypes", "precision", "layout", "domain", "keep"}) {
    checking::Terms terms = coverage.options().declared(option);
    const checking::Terms before = terms;
    for (const Term& term : coverage.suggestion()) {
      if (term.option == option) add_term(terms, term);
    }
    if (terms != before) keywords.push_back(keyword(option, terms));
  }
  return fmt::format("{}", fmt::join(keywords, ", "));
}

std::vector<std::string> suggested_flags(const checking::Coverage& coverage) {
  std::vector<std::string> flags;
  for (const Term& term : coverage.suggestion())
    flags.push_back(fmt::format("--{}={}", term.option, term.argument()));
  return flags;
}

std::string suggestion_text(const checking::Coverage& coverage, bool is_python, bool is_enough) {
  std::vector<std::string> flags = suggested_flags(coverage);
  std::ranges::transform(flags, flags.begin(), shell_word);
  std::string text =
      fmt::format("If the kernel may rely on that, add these options{}:\n\n  {}\n\nThen:\n",
                  is_enough ? "" : ", which leave the other failures as they are",
                  one_line(is_python ? suggested_keywords(coverage)
                                     : fmt::format("{}", fmt::join(flags, " "))));
  for (const Term& term : coverage.suggestion()) text += "  " + one_line(term.loss()) + "\n";
  return text + "\n";
}

}  // namespace assay::reports

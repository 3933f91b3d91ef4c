#include "assay/properties/laws/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "assay/core/notation.hpp"

namespace assay::properties {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

/// A lone CR ends a line too.
std::string with_line_feeds(std::string_view written) {
  std::string text(written);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  return text;
}

struct LawLine {
  std::string_view name;
  Position position;
  /// Where the line ends in the text.
  std::size_t end;
};

std::optional<LawLine> find_law_line(std::string_view text) {
  for (int number = 1, start = 0; start < std::ssize(text); ++number) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view line = text.substr(start, end - start);
    const std::string_view code = trimmed(line.substr(0, line.find('#')));
    start = static_cast<int>(end) + 1;
    if (code.empty()) continue;
    const std::size_t colon = code.find(':');
    // With sizes after it, `law` is the name of an input.
    if (colon == std::string_view::npos || trimmed(code.substr(0, colon)) != "law" ||
        code.find('[') != std::string_view::npos)
      break;
    const std::string_view name = trimmed(code.substr(colon + 1));
    return LawLine{name, {number, static_cast<int>(name.data() - line.data()) + 1}, end};
  }
  return std::nullopt;
}

}  // namespace

std::span<const Law> laws() {
  static const std::vector<Law> all = [] {
    std::vector<Law> found;
    for (const auto family :
         {roundtrip_laws, index_laws, layout_laws, write_laws, algebra_laws, refusal_laws,
          tape_laws, derivative_laws, scalar_rule_laws, nested_laws, unification_laws, solving_laws,
          type_value_laws, typing_laws})
      std::ranges::move(family(), std::back_inserter(found));
    return found;
  }();
  return all;
}

std::vector<const Law*> laws_under(std::string_view prefix) {
  std::vector<const Law*> found;
  for (const Law& law : laws()) {
    if (law.name.starts_with(prefix)) found.push_back(&law);
  }
  return found;
}

std::string law_case_text(const LawCase& law_case) {
  return fmt::format("law: {}\n{}", law_case.law(), law_case.body());
}

SharedCase parse_law_case(std::string_view written, const CaseSource& source) {
  const std::string plain = with_line_feeds(written);
  std::string_view text = plain;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const std::optional<LawLine> line = find_law_line(text);
  if (!line) return nullptr;
  const auto law = std::ranges::find(laws(), line->name, &Law::name);
  if (law == laws().end()) {
    throw NotationError(line->position,
                        fmt::format("unknown law '{:.80}'; `assay laws` lists them", line->name));
  }
  try {
    return law->parse(std::string(line->position.line - 1, '\n').append(text.substr(line->end)),
                      source);
  } catch (const NotationError& error) {
    // A fault of the body as a whole is shown at the law's name.
    if (error.position.line > line->position.line) throw;
    throw NotationError(line->position, error.what());
  }
}

}  // namespace assay::properties

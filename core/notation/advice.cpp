#include "assay/core/notation/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace assay::notation {
namespace {

constexpr std::size_t longest_advised_line = 400;
constexpr auto nowhere = std::string_view::npos;

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string_view line_at(std::string_view text, int number) {
  for (; number > 1 && text.find_first_of("\r\n") != nowhere; --number) {
    text.remove_prefix(text.find_first_of("\r\n"));
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return trimmed(text.substr(0, text.find_first_of("#\r\n")));
}

/// The places of the characters that no bracket encloses. Outermost brackets are among them.
std::vector<std::size_t> outer_places(std::string_view text) {
  std::vector<std::size_t> places;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ')' || text[i] == ']') --depth;
    if (depth == 0) places.push_back(i);
    if (text[i] == '(' || text[i] == '[') ++depth;
  }
  return places;
}

/// Turns a Python expression into steps, one call to each.
class Unnesting {
 public:
  std::vector<std::string> steps;
  std::string cause;

  std::string call_of(std::string_view text) {
    text = trimmed(text);
    const std::vector<std::size_t> outer = outer_places(text);
    if (outer.size() == 2 && text.starts_with('(') && text.find(',') == nowhere)
      return call_of(text.substr(1, text.size() - 2));
    if (std::optional<std::string> call = infix_call(text, outer)) return *call;
    if (!text.ends_with(')') || outer.size() < 3) return std::string(text);
    const std::size_t open = outer[outer.size() - 2];
    const std::string_view head = text.substr(0, open),
                           inside = text.substr(open + 1, text.size() - open - 2);
    const std::size_t dot = head.rfind('.');
    std::vector<std::string> arguments;
    if (dot != nowhere && !head.starts_with("torch.") && !head.starts_with("F.")) {
      note("methods are written as functions");
      arguments.push_back(operand_of(head.substr(0, dot)));
    }
    std::size_t start = 0;
    for (const std::size_t place : outer_places(inside)) {
      if (inside[place] != ',') continue;
      arguments.push_back(operand_of(inside.substr(start, place - start)));
      start = place + 1;
    }
    if (!trimmed(inside.substr(start)).empty())
      arguments.push_back(operand_of(inside.substr(start)));
    return fmt::format("{}({})", head.substr(dot + 1), fmt::join(arguments, ", "));
  }

 private:
  void note(const char* found) {
    if (cause.empty()) cause = found;
  }

  /// The last of the operators that bind least.
  std::optional<std::string> infix_call(std::string_view text,
                                        const std::vector<std::size_t>& outer) {
    using Level = std::vector<std::pair<std::string_view, const char*>>;
    for (const Level& level :
         {Level{{"+", "add"}, {"-", "sub"}}, Level{{"*", "mul"}, {"/", "div"}, {"@", "matmul"}},
          Level{{"**", "pow"}}}) {
      for (auto place = outer.rbegin(); place != outer.rend(); ++place) {
        const std::string_view left = trimmed(text.substr(0, *place)), rest = text.substr(*place);
        const bool follows_operand = !left.empty() && (is_name_character(left.back()) ||
                                                       left.back() == ')' || left.back() == ']');
        const bool is_exponent =
            left.size() > 1 && left.back() == 'e' &&
            std::isdigit(static_cast<unsigned char>(left[left.size() - 2])) != 0;
        for (const auto& [sign, op] : level) {
          if (!follows_operand || is_exponent || !rest.starts_with(sign) ||
              (sign == "*" && rest.starts_with("**")))
            continue;
          note("operators are written as functions");
          const std::string first = operand_of(left);
          return fmt::format("{}({}, {})", op, first, operand_of(rest.substr(sign.size())));
        }
      }
    }
    return std::nullopt;
  }

  std::string operand_of(std::string_view text) {
    text = trimmed(text);
    const std::size_t equals = text.find('=');
    if (equals != nowhere &&
        std::ranges::all_of(trimmed(text.substr(0, equals)), is_name_character))
      return std::string(text.substr(0, equals + 1)) + operand_of(text.substr(equals + 1));
    const bool is_complex_number =
        text.ends_with('j') && text.find_first_not_of("0123456789.e+- j") == nowhere;
    std::string call = is_complex_number ? std::string(text) : call_of(text);
    if (call.empty() || !is_name_character(call.front()) ||
        !(call.ends_with(')') || call.ends_with(']')))
      return call;
    note("calls and subscripts do not nest");
    steps.push_back(fmt::format("t{} = {}", steps.size() + 1, call));
    return fmt::format("t{}", steps.size());
  }
};

std::string in_ascii(std::string line) {
  for (const auto& [typeset, plain] : {std::pair("−", "-"),
                                       {"–", "-"},
                                       {"“", "\""},
                                       {"”", "\""},
                                       {"‘", "'"},
                                       {"’", "'"},
                                       {"…", "..."},
                                       {"\u00a0", " "}}) {
    for (std::size_t at = line.find(typeset); at != nowhere; at = line.find(typeset))
      line.replace(at, std::string_view(typeset).size(), plain);
  }
  return line;
}

}  // namespace

NotationError with_advice(const NotationError& error, std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
      (text.size() > 1 && (text[0] == 0) != (text[1] == 0))) {
    std::string start(text.substr(0, 2 * longest_advised_line));
    std::erase_if(start, [](char c) { return c <= 0; });
    return {{1, 1},
            fmt::format("the file is in UTF-16; save it as UTF-8, so that it opens with: {}",
                        start.substr(0, start.find_first_of("\r\n")))};
  }
  const std::string line(line_at(text, error.position.line));
  if (line.size() > longest_advised_line) return error;
  if (in_ascii(line) != line)
    return {error.position,
            "this line has a typographic minus, quote or space; write: " + in_ascii(line)};
  const std::size_t equals = line.find('=');
  if (equals == nowhere || line.find(':') < equals) return error;
  Unnesting unnesting;
  const std::string call = unnesting.call_of(std::string_view(line).substr(equals + 1));
  if (unnesting.cause.empty() || line.find("assign(") != nowhere) return error;
  unnesting.steps.push_back(line.substr(0, equals + 1) + " " + call);
  return {error.position, fmt::format("{}; write: {}", unnesting.cause,
                                      fmt::join(unnesting.steps, ", and on the next line: "))};
}

}  // namespace assay::notation

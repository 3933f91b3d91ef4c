#include "assay/core/notation/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/core/notation/limits.hpp"

namespace assay::notation {
namespace {

using Kind = Token::Kind;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_word_character(char c) { return is_letter(c) || is_digit(c); }

/// Takes in stray letters and points, so that "1.2.3" and "12px" are refused whole.
std::size_t number_length(std::string_view text) {
  std::size_t length = 1;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool follows_exponent = text[length - 1] == 'e' || text[length - 1] == 'E';
    if (!is_word_character(c) && c != '.' && !(follows_exponent && (c == '+' || c == '-'))) break;
  }
  return length;
}

/// LF, CRLF and a lone CR each end a line.
std::size_t line_end_length(std::string_view text) {
  if (text.starts_with("\r\n")) return 2;
  return text.starts_with('\n') || text.starts_with('\r') ? 1 : 0;
}

std::size_t string_length(std::string_view text, Position where) {
  const std::size_t end = text.find_first_of(text[0] == '"' ? "\"\r\n" : "'\r\n", 1);
  if (end == std::string_view::npos || text[end] != text[0]) {
    throw NotationError(where, "this string is never closed");
  }
  return end + 1;
}

std::string stray_character(char c) {
  if (c > ' ' && c <= '~') return fmt::format("unexpected character '{}'", c);
  return fmt::format("unexpected byte 0x{:02x}; outside comments a case is plain ASCII text",
                     static_cast<unsigned char>(c));
}

}  // namespace

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 40;
  return fmt::format("'{}{}'", text.substr(0, longest), text.size() > longest ? "..." : "");
}

Lexer::Lexer(std::string_view text) : rest_(text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
  current_ = scan();
}

Token Lexer::peek_second() const {
  Lexer ahead = *this;
  ahead.take();
  return ahead.peek();
}

Token Lexer::take() {
  const Token taken = current_;
  if (taken.kind == Kind::symbol) track_bracket(taken);
  current_ = scan();
  return taken;
}

bool Lexer::take_if(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!take_if(text)) fail_expecting(in_quotes(text));
}

Token Lexer::expect(Kind kind, std::string_view wanted) {
  if (!at(kind)) fail_expecting(wanted);
  return take();
}

void Lexer::fail_expecting(std::string_view wanted) const {
  const std::string found = at_line_end() ? "the end of the line" : in_quotes(current_.text);
  std::string cause = fmt::format("expected {}, but found {}", wanted, found);
  if (!open_brackets_.empty()) {
    const Token& open = open_brackets_.back();
    if (at(Kind::file_end)) {
      throw NotationError(open.position, fmt::format("this '{}' is never closed", open.text));
    }
    if (open.position.line != current_.position.line) {
      cause += fmt::format("; the '{}' on line {} is still open", open.text, open.position.line);
    }
  }
  throw NotationError(current_.position, cause);
}

void Lexer::track_bracket(const Token& token) {
  if (token.text == "(" || token.text == "[") open_brackets_.push_back(token);
  if ((token.text == ")" || token.text == "]") && !open_brackets_.empty()) {
    open_brackets_.pop_back();
  }
  if (open_brackets_.size() > max_nesting) {
    throw NotationError(token.position, fmt::format("brackets nest over {} deep", max_nesting));
  }
}

Token Lexer::cut(Kind kind, std::size_t length) {
  const Token token{kind, rest_.substr(0, length), position_};
  rest_.remove_prefix(token.text.size());
  position_.column += static_cast<int>(token.text.size());
  if (kind == Kind::line_end) position_ = {position_.line + 1, 1};
  return token;
}

void Lexer::skip_blanks() {
  while (!rest_.empty()) {
    const char c = rest_.front();
    if (line_end_length(rest_) > 0 && !open_brackets_.empty()) {
      cut(Kind::line_end, line_end_length(rest_));
    } else if (c == ' ' || c == '\t' || c == '#') {
      cut(Kind::symbol, c == '#' ? rest_.find_first_of("\r\n") : 1);
    } else {
      return;
    }
  }
}

Token Lexer::scan() {
  skip_blanks();
  if (rest_.empty()) return cut(Kind::file_end, 0);
  const char c = rest_.front();
  if (line_end_length(rest_) > 0) return cut(Kind::line_end, line_end_length(rest_));
  if (c == '"' || c == '\'') return cut(Kind::string, string_length(rest_, position_));
  if (is_digit(c) || (c == '.' && rest_.size() > 1 && is_digit(rest_[1]))) {
    return cut(Kind::number, number_length(rest_));
  }
  if (is_letter(c)) {
    for (const std::string_view prefix :
         {"torch.", "F.", "nn.functional.", "linalg.", "special."}) {
      if (rest_.starts_with(prefix) && rest_.size() > prefix.size() &&
          is_letter(rest_[prefix.size()]))
        cut(Kind::symbol, prefix.size());
    }
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_word_character));
    const bool is_number = word == "inf" || word == "nan" || word == "infj" || word == "nanj";
    return cut(is_number ? Kind::number : Kind::word, word.size());
  }
  if (rest_.starts_with("...")) return cut(Kind::symbol, 3);
  if (std::string_view("()[],:=+-~").find(c) != std::string_view::npos) return cut(Kind::symbol, 1);
  throw NotationError(position_, stray_character(c));
}

}  // namespace assay::notation

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "assay/core/notation.hpp"

namespace assay::notation {

struct Token {
  /// A number has no sign. "inf" and "nan" are numbers, and a string keeps its quotes.
  enum class Kind { word, number, string, symbol, line_end, file_end };
  Kind kind = Kind::file_end;
  std::string_view text;
  Position position;
};

/// `text` in quotes, cut short if it is long.
std::string in_quotes(std::string_view text);

/// The tokens of a case, one at a time. A line does not end while a bracket is open.
class Lexer {
 public:
  explicit Lexer(std::string_view text);

  const Token& peek() const { return current_; }
  /// The token after `peek()`.
  Token peek_second() const;
  bool at(std::string_view text) const { return current_.text == text; }
  bool at(Token::Kind kind) const { return current_.kind == kind; }
  bool at_line_end() const { return at(Token::Kind::line_end) || at(Token::Kind::file_end); }

  Token take();
  bool take_if(std::string_view text);
  void expect(std::string_view text);
  Token expect(Token::Kind kind, std::string_view wanted);
  /// Throws "expected `wanted`, but found ..." at the current token.
  [[noreturn]] void fail_expecting(std::string_view wanted) const;

  /// Reads from an opening bracket to its partner, and calls `read_item` at each item between
  /// commas. Returns the number of commas.
  template <class ReadItem>
  std::size_t each_item(const ReadItem& read_item) {
    const std::string_view closer = take().text == "(" ? ")" : "]";
    std::size_t commas = 0;
    while (!at(closer)) {
      read_item();
      if (!take_if(",")) break;
      ++commas;
    }
    if (!take_if(closer)) fail_expecting("',' or " + in_quotes(closer));
    return commas;
  }

 private:
  void skip_blanks();
  Token scan();
  Token cut(Token::Kind kind, std::size_t length);
  void track_bracket(const Token& token);

  std::string_view rest_;
  Position position_{1, 1};
  std::vector<Token> open_brackets_;
  Token current_;
};

}  // namespace assay::notation

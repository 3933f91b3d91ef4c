#include "assay/core/notation/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include "assay/core/notation/numbers.hpp"

namespace assay::notation {
namespace {

Argument read_value(Lexer& lexer, std::vector<Token>& mentions) {
  if (at_number(lexer)) return {read_number(lexer)};
  if (lexer.take_if("None")) return {None{}};
  if (lexer.at(Token::Kind::string)) {
    const std::string_view text = lexer.take().text;
    return {std::string(text.substr(1, text.size() - 2))};
  }
  if (!at_list(lexer)) {
    mentions.push_back(lexer.expect(Token::Kind::word, "an argument"));
    if (lexer.at("(") || lexer.at("[")) {
      throw NotationError(mentions.back().position,
                          "calls and subscripts do not nest; give this one a step of its own");
    }
    return {Name{std::string(mentions.back().text)}};
  }
  const bool is_parenthesised = lexer.at("(");
  Argument::List items;
  const std::size_t commas = lexer.each_item([&] { items.push_back(read_value(lexer, mentions)); });
  if (is_parenthesised && commas == 0 && items.size() == 1) return items.front();
  return {std::move(items)};
}

std::optional<std::int64_t> read_bound(Lexer& lexer) {
  if (lexer.at(":") || lexer.at(",") || lexer.at("]") || lexer.take_if("None")) return {};
  return read_integer(lexer, "a slice bound");
}

Argument read_index_item(Lexer& lexer, std::vector<Token>& mentions) {
  if (lexer.take_if("...") || lexer.take_if("Ellipsis")) return {Ellipsis{}};
  Slice slice;
  if (!lexer.at(":")) {
    const Position where = lexer.peek().position;
    Argument item = read_value(lexer, mentions);
    if (!lexer.at(":")) return item;
    if (item.is_integer()) {
      slice.start = item.as_integer();
    } else if (!item.is<None>()) {
      throw NotationError(where, "a slice bound must be an integer, not " + argument_text(item));
    }
  }
  lexer.expect(":");
  slice.stop = read_bound(lexer);
  if (lexer.take_if(":")) slice.step = read_bound(lexer);
  return {slice};
}

}  // namespace

bool at_list(const Lexer& lexer) { return lexer.at("[") || lexer.at("("); }

std::optional<DType> dtype_spelled(std::string_view text) {
  using enum DType;
  static const std::map<std::string_view, DType> short_names{
      {"half", f16}, {"float", f32}, {"double", f64}, {"short", i16},   {"int", i32},
      {"long", i64}, {"chalf", c32}, {"cfloat", c64}, {"cdouble", c128}};
  if (short_names.contains(text)) return short_names.at(text);
  const auto* found = std::ranges::find(stored_dtypes, text, pytorch_name);
  return found != stored_dtypes.end() ? *found : dtype_named(text);
}

DType known_dtype(std::string_view text, Position where) {
  if (const std::optional<DType> dtype = dtype_spelled(text)) return *dtype;
  std::string cause = fmt::format("unknown dtype {}; the dtypes are", in_quotes(text));
  for (const DType dtype : stored_dtypes) cause += fmt::format(" {}", name(dtype));
  throw NotationError(where, cause);
}

WrittenArgument read_argument(Lexer& lexer) {
  WrittenArgument written{.position = lexer.peek().position};
  if (lexer.at(Token::Kind::word) && lexer.peek_second().text == "=") {
    written.keyword = lexer.take().text;
    lexer.take();
  }
  written.argument = read_value(lexer, written.mentions);
  return written;
}

WrittenArgument read_index(Lexer& lexer) {
  if (!lexer.at("[")) lexer.fail_expecting("a subscript");
  WrittenArgument written{.position = lexer.peek().position};
  const bool opens_with_tuple = lexer.peek_second().text == "(";
  Argument::List items;
  const std::size_t commas =
      lexer.each_item([&] { items.push_back(read_index_item(lexer, written.mentions)); });
  if (items.empty()) throw NotationError(written.position, "a subscript cannot be empty");
  // As in Python, x[(0, 1)] is x[0, 1].
  const bool is_one_tuple = opens_with_tuple && commas == 0 && items[0].is<Argument::List>();
  written.argument = is_one_tuple ? items[0] : Argument{items};
  return written;
}

}  // namespace assay::notation

#include "assay/core/notation/numbers.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstdlib>

namespace assay::notation {
namespace {

/// One signed real or imaginary part.
struct Term {
  std::string text;
  double value = 0;
  bool is_imaginary = false;
  bool is_whole = false;
};

/// What the digits of a whole number are read as. A float keeps "-0", and any magnitude.
enum class Digits { integer, floating };

bool at_sign(const Lexer& lexer) { return lexer.at("+") || lexer.at("-"); }
bool at_true(const Lexer& lexer) { return lexer.at("true") || lexer.at("True"); }
bool at_flag(const Lexer& lexer) {
  return at_true(lexer) || lexer.at("false") || lexer.at("False");
}

Term read_term(Lexer& lexer) {
  const bool is_negative = at_sign(lexer) && lexer.take().text == "-";
  const Token token = lexer.expect(Token::Kind::number, "a number");
  Term term{.is_imaginary = token.text.ends_with('j')};
  const std::string_view digits = token.text.substr(0, token.text.size() - term.is_imaginary);
  term.text = (is_negative && digits != "nan" ? "-" : "") + std::string(digits);
  term.is_whole = digits.find_first_not_of("0123456789") == std::string_view::npos;
  char* end = nullptr;
  term.value = std::strtod(term.text.c_str(), &end);
  if (*end != '\0' || digits.find_first_of("xX") != std::string_view::npos) {
    throw NotationError(token.position, in_quotes(token.text) + " is not a decimal number");
  }
  return term;
}

std::int64_t whole_value(const Term& term, Position where) {
  std::int64_t whole = 0;
  const char* first = term.text.data();
  if (std::from_chars(first, first + term.text.size(), whole).ec != std::errc{}) {
    throw NotationError(where, in_quotes(term.text) + " does not fit a 64-bit integer");
  }
  return whole;
}

Number read_number_as(Lexer& lexer, Digits digits) {
  if (at_flag(lexer)) {
    const bool flag = at_true(lexer);
    lexer.take();
    return flag;
  }
  const Position where = lexer.peek().position;
  const Term first = read_term(lexer);
  if (first.is_imaginary) return std::complex(0.0, first.value);
  if (at_sign(lexer)) {
    const Term second = read_term(lexer);
    if (second.is_imaginary) return std::complex(first.value, second.value);
    throw NotationError(where, "numbers cannot be added here; a complex number reads 1+2j");
  }
  if (first.is_whole && digits == Digits::integer) return whole_value(first, where);
  return first.value;
}

bool fits_exactly(DType dtype, const Number& number) {
  const auto [lowest, highest] = integer_range(dtype);
  if (const auto* whole = std::get_if<std::int64_t>(&number)) {
    return *whole >= lowest && *whole <= highest;
  }
  // From 2^53 on, a float may already have lost some of the digits that were written.
  const double x = as_double(number);
  return x == std::trunc(x) && std::abs(x) < 0x1p53 &&
         fits_exactly(dtype, static_cast<std::int64_t>(x));
}

}  // namespace

bool at_number(const Lexer& lexer) {
  return lexer.at(Token::Kind::number) || at_sign(lexer) || at_flag(lexer);
}

Number read_number(Lexer& lexer) { return read_number_as(lexer, Digits::integer); }

Number read_element(Lexer& lexer, DType dtype) {
  const Position where = lexer.peek().position;
  const Number number =
      read_number_as(lexer, is_inexact(dtype) ? Digits::floating : Digits::integer);
  if (category(number) == Category::complex && !is_complex(dtype)) {
    throw NotationError(
        where, fmt::format("{} does not fit {}, which is real", number_text(number), name(dtype)));
  }
  if (!is_inexact(dtype) && !fits_exactly(dtype, number)) {
    const auto [lowest, highest] = integer_range(dtype);
    throw NotationError(where, fmt::format("{} does not fit {}, which holds the integers {} to {}",
                                           number_text(number), name(dtype), lowest, highest));
  }
  return nearest(dtype, number);
}

std::int64_t read_integer(Lexer& lexer, std::string_view wanted) {
  if (!at_number(lexer)) lexer.fail_expecting(wanted);
  const Position where = lexer.peek().position;
  const Number number = read_number(lexer);
  if (const auto* whole = std::get_if<std::int64_t>(&number)) return *whole;
  throw NotationError(where,
                      fmt::format("{} must be an integer, not {}", wanted, number_text(number)));
}

}  // namespace assay::notation

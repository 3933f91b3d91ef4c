#include "assay/properties/laws/nested_cases.hpp"

#include <algorithm>
#include <cmath>

#include "assay/engine/nested/reading.hpp"
#include "assay/properties/laws/nested_bridge.hpp"

namespace assay::properties {
namespace {

using nested::Kind;
using notation::Lexer;
using notation::Token;

// A check builds variants of its value that are a little longer or deeper, element by element.
constexpr double most_scalars = 4096;
constexpr std::size_t most_levels = engine::Kind::max_depth / 2;

/// If empty axes had size 1.
double scalar_count(const Kind& kind) {
  double count = kind.is_scalar() ? 1 : 0;
  for (const Kind& part : kind.parts) count += scalar_count(part);
  for (const nested::Axis& axis : kind.layer.axes)
    count *= std::max(static_cast<double>(axis.size.value()), 1.0);
  return count;
}

std::size_t levels(const Kind& kind) {
  std::size_t most = 0;
  for (const Kind& part : kind.parts)
    most = std::max(most, levels(part) + std::max<std::size_t>(kind.layer.axes.size(), 1));
  return most;
}

/// The one line of a body: a name, a colon, and what `read` takes.
template <class Result>
Result read_line(std::string_view body, Result (*read)(Lexer&)) {
  Lexer lexer(body);
  while (lexer.at(Token::Kind::line_end)) lexer.take();
  if (lexer.at(Token::Kind::file_end)) throw NotationError({}, "the case is empty");
  lexer.expect(Token::Kind::word, "a name");
  lexer.expect(":");
  Result result = read(lexer);
  while (lexer.at(Token::Kind::line_end)) lexer.take();
  lexer.expect(Token::Kind::file_end, "the end of the case");
  return result;
}

}  // namespace

Kind parse_kind_case(std::string_view body) {
  return from_engine(read_line(body, engine::read_kind));
}

nested::Value parse_value_case(std::string_view body, int layers) {
  const engine::Nested value = read_line(body, engine::read_nested);
  const Kind kind = from_engine(value.kind());
  if (scalar_count(kind) > most_scalars || levels(kind) > most_levels) {
    throw NotationError({}, "a case may have " + std::to_string(std::lround(most_scalars)) +
                                " scalars, with empty axes counted as 1, and nest " +
                                std::to_string(most_levels) + " deep");
  }
  if (outer_layers(kind) < layers) {
    throw NotationError(
        {}, layers == 1 ? "the value must be an array"
                        : "the value must start with " + std::to_string(layers) + " layers");
  }
  return from_engine(value);
}

int outer_layers(const Kind& kind) { return kind.is_array() ? 1 + outer_layers(kind.parts[0]) : 0; }

std::set<std::string> features_of(const Kind& kind) {
  std::set<std::string> features;
  if (kind.is_array() && kind.layer.axes.empty()) features.insert("rank0");
  for (const nested::Axis& axis : kind.layer.axes) {
    if (axis.size == 0) features.insert("empty");
  }
  for (const Kind& part : kind.parts) features.merge(features_of(part));
  return features;
}

std::set<std::string> features_of(const nested::Value& value) {
  std::set<std::string> features = features_of(value.kind);
  for (const nested::Value& scalar : scalars_of(value)) {
    if (!scalar.kind.dtype) continue;
    const std::complex<double> number = as_complex(scalar.number());
    if (std::isnan(number.real()) || std::isnan(number.imag())) features.insert("nan");
  }
  return features;
}

}  // namespace assay::properties

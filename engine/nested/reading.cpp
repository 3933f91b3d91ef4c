#include "assay/engine/nested/reading.hpp"

#include <algorithm>
#include <charconv>
#include <span>

#include "assay/core/notation/limits.hpp"
#include "assay/core/notation/numbers.hpp"
#include "assay/engine/nested/notation.hpp"
#include "assay/engine/tensor/error.hpp"

namespace assay::engine {
namespace {

using notation::Lexer;
using notation::Token;

static_assert(Kind::max_depth <= notation::max_nesting, "every value must read back");

Axis read_axis(Lexer& lexer) {
  if (lexer.take_if("_")) return {};
  const bool is_fixed = !lexer.take_if("~");
  return {notation::read_integer(lexer, "a size"), is_fixed};
}

/// The rank in a word such as "R2". One beyond the depth limit stands for any that is too great.
std::optional<std::size_t> rank_in(std::string_view word) {
  if (word.size() < 2 || word[0] != 'R' || word.find_first_not_of("0123456789", 1) != word.npos)
    return std::nullopt;
  std::size_t rank = Kind::max_depth + 1;
  std::from_chars(&word[1], &word.back() + 1, rank);
  return std::min(rank, Kind::max_depth + 1);
}

Layer read_layer(Lexer& lexer) {
  if (const std::optional<std::size_t> rank = rank_in(lexer.peek().text)) {
    lexer.take();
    return {Flavour::ranked, std::vector<Axis>(*rank)};
  }
  if (!lexer.at("R") && !lexer.at("S") && !lexer.at("X")) lexer.fail_expecting("a kind");
  Layer layer{static_cast<Flavour>(std::string_view("RSX").find(lexer.take().text))};
  if (!lexer.at("[")) lexer.fail_expecting("'['");
  lexer.each_item([&] { layer.axes.push_back(read_axis(lexer)); });
  return layer;
}

Kind read_form(Lexer& lexer) {
  if (lexer.take_if("unit")) return Kind::unit();
  if (const std::optional<DType> dtype = dtype_named(lexer.peek().text)) {
    lexer.take();
    return Kind::scalar(*dtype);
  }
  if (lexer.take_if("(")) {
    const Kind first = read_kind(lexer);
    lexer.expect(",");
    const Kind second = read_kind(lexer);
    lexer.expect(")");
    return Kind::pair(first, second);
  }
  const Layer layer = read_layer(lexer);
  lexer.expect("(");
  const Kind element = read_kind(lexer);
  lexer.expect(")");
  return Kind::array(layer, element);
}

/// The text meets the numbers of each tensor in row-major order.
class ElementReader {
 public:
  ElementReader(Lexer& lexer, const Kind& kind) : lexer_(lexer), bytes_(kind.tensor_count()) {
    read(kind, 0);
  }

  Tensor tensor(std::size_t which, const TensorType& type) const {
    return Tensor::written(type.dtype, type.shape,
                           [&](std::byte* target) { std::ranges::copy(bytes_[which], target); });
  }

 private:
  void read(const Kind& kind, std::size_t tensor) {
    if (kind.is_array()) {
      read_rows(kind.layer().axes, kind.element(), tensor);
    } else if (kind.is_pair()) {
      lexer_.expect("(");
      read(kind.first(), tensor);
      lexer_.expect(",");
      read(kind.second(), tensor + kind.first().tensor_count());
      lexer_.expect(")");
    } else if (const std::optional<DType> dtype = kind.dtype()) {
      std::vector<std::byte>& bytes = bytes_[tensor];
      bytes.resize(bytes.size() + byte_size(*dtype));
      encode(*dtype, notation::read_element(lexer_, *dtype), &*(bytes.end() - byte_size(*dtype)));
    } else {
      lexer_.expect("u");
    }
  }

  void read_rows(std::span<const Axis> axes, const Kind& element, std::size_t tensor) {
    if (axes.empty()) return read(element, tensor);
    if (!lexer_.at("[")) lexer_.fail_expecting("'['");
    const Position where = lexer_.peek().position;
    std::int64_t length = 0;
    lexer_.each_item([&] {
      read_rows(axes.subspan(1), element, tensor);
      ++length;
    });
    if (length == axes.front().size) return;
    throw NotationError(where, "this list has length " + std::to_string(length) +
                                   ", but its axis has size " + std::to_string(*axes.front().size));
  }

  Lexer& lexer_;
  std::vector<std::vector<std::byte>> bytes_;
};

template <class Result>
Result parse_whole(std::string_view call, std::string_view text, Result (*read)(Lexer&)) {
  try {
    Lexer lexer(text);
    while (lexer.at(Token::Kind::line_end)) lexer.take();
    Result result = read(lexer);
    while (lexer.at(Token::Kind::line_end)) lexer.take();
    lexer.expect(Token::Kind::file_end, "the end of the text");
    return result;
  } catch (const NotationError& error) {
    throw Error(std::string(call) + ": " + std::to_string(error.position.line) + ":" +
                std::to_string(error.position.column) + ": " + error.what());
  }
}

}  // namespace

Kind read_kind(Lexer& lexer) {
  const Position where = lexer.peek().position;
  try {
    return read_form(lexer);
  } catch (const Error& error) {
    throw NotationError(where, error.what());
  }
}

Nested read_nested(Lexer& lexer) {
  const Position where = lexer.peek().position;
  const Kind kind = read_kind(lexer);
  if (!kind.is_full())
    throw NotationError(where, "the kind of a value gives every run-time size, as in R[~2]");
  lexer.expect("=");
  const ElementReader elements(lexer, kind);
  std::vector<Tensor> tensors;
  for (const TensorType& type : tensor_types(kind))
    tensors.push_back(elements.tensor(tensors.size(), type));
  return {kind, std::move(tensors)};
}

Kind parse_kind(std::string_view text) { return parse_whole("parse_kind", text, read_kind); }

Nested parse_nested(std::string_view text) {
  return parse_whole("parse_nested", text, read_nested);
}

}  // namespace assay::engine

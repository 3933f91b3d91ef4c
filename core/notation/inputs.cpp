#include "assay/core/notation/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/core/notation/arguments.hpp"
#include "assay/core/notation/limits.hpp"
#include "assay/core/notation/numbers.hpp"
#include "assay/core/npy.hpp"
#include "assay/core/storages.hpp"

namespace assay::notation {
namespace {

/// The bound on each count keeps every later product and sum far from overflow.
std::int64_t read_count(Lexer& lexer, std::string_view wanted) {
  const Position where = lexer.peek().position;
  const std::int64_t count = read_integer(lexer, wanted);
  if (count < 0) throw NotationError(where, fmt::format("{} cannot be negative", wanted));
  if (count > max_elements) {
    throw NotationError(
        where, fmt::format("{} of {} is over the limit of {}", wanted, count, max_elements));
  }
  return count;
}

Shape read_shape(Lexer& lexer) {
  if (!lexer.at("[")) lexer.fail_expecting("sizes in brackets, such as [2,3] or []");
  const Position where = lexer.peek().position;
  Shape shape;
  std::int64_t product = 1;
  lexer.each_item([&] {
    if (lexer.at(Token::Kind::word)) {
      throw NotationError(lexer.peek().position,
                          "only typecheck takes symbolic sizes; give a number");
    }
    shape.push_back(read_count(lexer, "a size"));
    product *= std::max<std::int64_t>(shape.back(), 1);
    if (product > max_elements) {
      throw NotationError(where,
                          fmt::format("this shape is over the limit of {} elements", max_elements));
    }
    if (shape.size() > max_rank) {
      throw NotationError(where, fmt::format("this shape is over the limit of {} axes", max_rank));
    }
  });
  return shape;
}

Layout read_layout(Lexer& lexer, const Shape& shape) {
  const Position where = lexer.peek().position;
  Layout layout = Layout::dense(shape);
  if (lexer.take_if("strides")) {
    if (!lexer.at("(")) lexer.fail_expecting("'('");
    layout.strides.clear();
    lexer.each_item([&] { layout.strides.push_back(read_count(lexer, "a stride")); });
    if (layout.strides.size() != shape.size()) {
      throw NotationError(where, fmt::format("shape {} needs one stride for each axis, but has {}",
                                             shape_text(shape), layout.strides.size()));
    }
  }
  if (lexer.take_if("offset")) {
    lexer.expect("(");
    layout.offset = read_count(lexer, "an offset");
    lexer.take_if(",");
    lexer.expect(")");
  }
  if (layout.extent(shape) > max_elements) {
    throw NotationError(where, fmt::format("this layout spans {} elements, over the limit of {}",
                                           layout.extent(shape), max_elements));
  }
  return layout;
}

/// A nested list, flattened, with the shape that its brackets spell.
class NestedList {
 public:
  NestedList(Lexer& lexer, DType dtype) : lexer_(lexer), dtype_(dtype) { read(0); }

  Shape shape;
  std::vector<Number> values;

 private:
  static constexpr std::int64_t unknown = -1;

  void read(std::size_t depth) {
    const Position where = lexer_.peek().position;
    const bool is_list = at_list(lexer_);
    if (!is_list && !at_number(lexer_)) lexer_.fail_expecting("a number or a list");
    if (is_list ? !values.empty() && depth == shape.size() : depth < shape.size()) {
      throw NotationError(where, "ragged list: numbers and lists are mixed at one depth");
    }
    if (is_list) return read_list(depth, where);
    if (std::ssize(values) == max_elements) {
      throw NotationError(where,
                          fmt::format("this list is over the limit of {} elements", max_elements));
    }
    values.push_back(read_element(lexer_, dtype_));
  }

  void read_list(std::size_t depth, Position where) {
    if (depth == shape.size()) shape.push_back(unknown);
    std::int64_t length = 0;
    lexer_.each_item([&] {
      read(depth + 1);
      ++length;
    });
    if (shape[depth] == unknown) shape[depth] = length;
    if (shape[depth] != length) {
      throw NotationError(
          where, fmt::format("ragged list: this one has length {}, but the first has length {}",
                             length, shape[depth]));
    }
  }

  Lexer& lexer_;
  DType dtype_;
};

/// Brackets cannot spell the sizes after a zero, and "[]" stands for any empty tensor.
bool spells(const Shape& spelled, const Shape& declared) {
  const auto zero = std::ranges::find(declared, 0);
  if (zero == declared.end()) return spelled == declared;
  return spelled == Shape{0} || spelled == Shape(declared.begin(), zero + 1);
}

std::vector<Number> read_values(Lexer& lexer, DType dtype, const Shape& shape) {
  const Position where = lexer.peek().position;
  NestedList list(lexer, dtype);
  if (list.shape.empty()) {
    const Number fill = list.values.front();
    list.values.assign(element_count(shape), fill);
  } else if (!spells(list.shape, shape)) {
    throw NotationError(where, fmt::format("the list has shape {}, but the declared shape is {}",
                                           shape_text(list.shape), shape_text(shape)));
  }
  return std::move(list.values);
}

/// load("file.npy")
std::vector<Number> load_values(Lexer& lexer, DType dtype, const Shape& shape,
                                const std::filesystem::path& folder) {
  lexer.expect("load");
  lexer.expect("(");
  const Token quoted = lexer.expect(Token::Kind::string, "a file's name in quotes");
  lexer.take_if(",");
  lexer.expect(")");
  const std::filesystem::path file = folder / quoted.text.substr(1, quoted.text.size() - 2);
  try {
    const Literal loaded =
        read_npy_file(file, max_elements * byte_size(dtype), dtype == DType::bf16);
    if (loaded.dtype == dtype && loaded.shape == shape) return loaded.values();
    throw NpyError(fmt::format("it holds {}, but the declared type is {}",
                               type_text(loaded.dtype, loaded.shape), type_text(dtype, shape)));
  } catch (const NpyError& error) {
    throw NotationError(quoted.position, fmt::format("{}: {}", file.string(), error.what()));
  }
}

void check_overlaps(const Literal& literal, const std::vector<Number>& written, Position where) {
  if (literal.is_dense()) return;
  const std::vector<Number> stored = literal.values();
  const auto [first, last] = std::ranges::mismatch(written, stored, identical);
  if (first == written.end()) return;
  throw NotationError(
      where, fmt::format("conflicting values on overlapping strides: {} and {} share one element",
                         element_text(literal.dtype, *first), element_text(literal.dtype, *last)));
}

DeclaredSize read_declared_size(Lexer& lexer) {
  const Position where = lexer.peek().position;
  if (lexer.at(Token::Kind::word)) return {std::string(lexer.take().text), where};
  const std::int64_t size = read_integer(lexer, "a size");
  if (size < 0) throw NotationError(where, "a size cannot be negative");
  return {size, where};
}

}  // namespace

DeclaredInput read_input_type(Lexer& lexer, const Token& name,
                              const std::filesystem::path& folder) {
  Lexer whole = lexer;
  const Token type = lexer.expect(Token::Kind::word, "a dtype");
  DeclaredInput input{
      std::string(name.text), known_dtype(type.text, type.position), {}, name.position};
  if (!lexer.at("[")) lexer.fail_expecting("sizes in brackets, such as [n,3] or []");
  lexer.each_item([&] { input.sizes.push_back(read_declared_size(lexer)); });
  if (input.sizes.size() > max_rank)
    throw NotationError(type.position,
                        fmt::format("this shape is over the limit of {} axes", max_rank));
  if (lexer.at_line_end()) return input;
  for (const DeclaredSize& size : input.sizes) {
    if (std::holds_alternative<std::string>(size.value))
      lexer.fail_expecting(
          "the end of the line, since an input with a symbolic size has no values or layout");
  }
  read_input(whole, input.name, folder);
  lexer = whole;
  return input;
}

Input read_input(Lexer& lexer, std::string name, const std::filesystem::path& folder) {
  const Token type = lexer.expect(Token::Kind::word, "a dtype");
  const DType dtype = known_dtype(type.text, type.position);
  const Shape shape = read_shape(lexer);
  const Layout layout = read_layout(lexer, shape);
  std::string shares;
  if (lexer.take_if("shares")) {
    lexer.expect("(");
    shares = lexer.expect(Token::Kind::word, "an earlier input's name").text;
    lexer.expect(")");
  }
  if (lexer.at_line_end()) {
    const std::vector<Number> zeros(element_count(shape), Number{false});
    return {std::move(name), Literal::of(dtype, shape, zeros, layout), true, shares};
  }
  lexer.expect("=");
  const Position where = lexer.peek().position;
  const std::vector<Number> values = lexer.at("load") ? load_values(lexer, dtype, shape, folder)
                                                      : read_values(lexer, dtype, shape);
  Literal literal = Literal::of(dtype, shape, values, layout);
  check_overlaps(literal, values, where);
  return {std::move(name), std::move(literal), false, shares};
}

void add_input(std::vector<Input>& inputs, Input input, Position where) {
  if (input.shares.empty()) return inputs.push_back(std::move(input));
  const auto other = std::ranges::find(inputs, input.shares, &Input::name);
  const auto require = [&](bool holds, std::string_view cause) {
    if (!holds)
      throw NotationError(where, fmt::format("{} shares {}, {}", in_quotes(input.name),
                                             in_quotes(input.shares), cause));
  };
  require(other != inputs.end(), "which is not an earlier input");
  require(other->literal.dtype == input.literal.dtype, "which has another dtype");
  require(input.awaits_values || !other->awaits_values, "which must then have values too");
  inputs.push_back({input.name, input.literal, input.awaits_values, other->owner()});
  settle(inputs);
  require(input.awaits_values || inputs.back().literal.dense() == input.literal.dense(),
          "but has other values where they overlap");
}

}  // namespace assay::notation

#include "assay/engine/tensor/index.hpp"

#include <algorithm>

#include "assay/core/notation/arguments.hpp"
#include "assay/engine/tensor/error.hpp"
#include "assay/engine/tensor/literals.hpp"

namespace assay::engine {
namespace {

using List = Argument::List;

void collect(const Argument& item, std::span<const std::int64_t> shape,
             std::vector<Number>& values) {
  if (shape.empty() ? item.is<List>()
                    : !item.is<List>() || std::ssize(item.as<List>()) != shape.front()) {
    throw Error("a list in an index is ragged");
  }
  if (!shape.empty()) {
    for (const Argument& inner : item.as<List>()) collect(inner, shape.subspan(1), values);
  } else if (item.is<Number>() && category(item.as<Number>()) <= Category::integer) {
    values.push_back(item.as<Number>());
  } else {
    throw Error("an index cannot hold " + argument_text(item) + " as a position");
  }
}

/// A mask if every item is a boolean, and positions otherwise.
Tensor listed(const Argument& list) {
  Shape shape;
  for (const Argument* level = &list; level->is<List>(); level = level->as<List>().data()) {
    shape.push_back(std::ssize(level->as<List>()));
    if (shape.back() == 0) break;
  }
  std::vector<Number> values;
  collect(list, shape, values);
  const auto is_flag = [](const Number& value) { return category(value) == Category::boolean; };
  const bool is_mask = !values.empty() && std::ranges::all_of(values, is_flag);
  return from_literal(Literal::of(is_mask ? DType::boolean : DType::i64, shape, values));
}

Index::Item item_of(const Argument& item) {
  if (item.is_integer()) return item.as_integer();
  if (item.is<Slice>()) return item.as<Slice>();
  if (item.is<Ellipsis>()) return ellipsis;
  if (item.is<None>()) return new_axis;
  return listed(item);
}

}  // namespace

Index Index::of(const Argument& list, const std::function<Tensor(const std::string&)>& named) {
  std::vector<Item> items;
  for (const Argument& item : list.as<List>()) {
    items.push_back(item.is<Name>() ? named(item.as<Name>().text) : item_of(item));
  }
  return Index(std::move(items));
}

Index Index::parse(std::string_view text) {
  const std::string bracketed = "[" + std::string(text) + "]";
  try {
    notation::Lexer lexer(bracketed);
    const Argument list = notation::read_index(lexer).argument;
    lexer.expect(notation::Token::Kind::file_end, "the end of the index");
    return of(list, [](const std::string& name) -> Tensor {
      throw NotationError({}, "unknown word " + notation::in_quotes(name));
    });
  } catch (const NotationError& error) {
    throw Error("the index " + notation::in_quotes(text) + ": " + error.what());
  }
}

}  // namespace assay::engine

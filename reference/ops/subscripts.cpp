#include "assay/reference/array/subscripts.hpp"

#include <algorithm>

#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/array/writes.hpp"
#include "assay/reference/ops/families.hpp"

namespace assay::reference {
namespace {

/// A name, a number, or a nested list of numbers.
Array index_array(const Call& call, const Argument& argument) {
  if (!argument.is<Argument::List>()) return call.array_of(argument);
  const auto& items = argument.as<Argument::List>();
  if (items.empty()) return {&call.tape, DType::i64, {0}};
  Array all = index_array(call, items.front());
  for (const Argument& item : std::span(items).subspan(1)) {
    const Array row = index_array(call, item);
    require(row.shape == all.shape && row.dtype == all.dtype, "index.list",
            "a list in the index is ragged or mixed");
    all.elements.insert(all.elements.end(), row.elements.begin(), row.elements.end());
  }
  all.shape.insert(all.shape.begin(), std::ssize(items));
  return all;
}

std::vector<Subscript> subscripts_of(const Call& call, std::string_view parameter) {
  std::vector<Subscript> subscripts;
  for (const Argument& item : call.step.argument(parameter).as<Argument::List>()) {
    if (item.is<None>()) {
      subscripts.emplace_back(None{});
    } else if (item.is<Ellipsis>()) {
      subscripts.emplace_back(Ellipsis{});
    } else if (item.is<Slice>()) {
      subscripts.emplace_back(item.as<Slice>());
    } else {
      subscripts.emplace_back(index_array(call, item));
    }
  }
  return subscripts;
}

bool has_index_arrays(const Call& call) {
  return std::ranges::any_of(subscripts_of(call, "index"), [](const Subscript& subscript) {
    const Array* index = std::get_if<Array>(&subscript);
    return index != nullptr && (index->rank() > 0 || index->dtype == DType::boolean);
  });
}

/// The value is broadcast to what reading would give, and may have extra leading axes of size 1.
Array assign(const Call& call) {
  const Array x = call.input();
  const Array positions = subscripted(positions_of(x), subscripts_of(call, "index"));
  Array value = call.array("value");
  if (value.is_number) value = {x.tape, x.dtype, {}, {fill_value(value, x.dtype)}};
  // PyTorch casts what it copies into a view. With index arrays it takes only some dtypes.
  if (value.dtype != x.dtype &&
      (has_index_arrays(call) || (value.rank() == 0) || is_complex(value.dtype)))
    throw NotModelled("a value of another dtype that is complex, has rank 0 or meets index arrays");
  value = cast(value, x.dtype);
  while (value.rank() > positions.rank() && value.shape.front() == 1)
    value.shape.erase(value.shape.begin());
  return written(x, positions, broadcast_to(value, positions.shape), overwrite);
}

bool selects_nothing(const Array& index) {
  return index.elements.empty() || (index.dtype == DType::boolean &&
                                    std::ranges::count(index.elements, 1, &Scalar::centre) == 0);
}

Array index_put(const Call& call) {
  const Array x = call.input(), values = call.array("values");
  const std::vector<Array> indices = call.arrays("indices");
  for (const Array& index : indices) {
    if (index.dtype == DType::boolean && index.rank() == 0) throw NotModelled("a mask of rank 0");
    if (index.rank() == 0 && std::ranges::any_of(indices, selects_nothing))
      throw NotModelled("an index that is never read");
  }
  require(!indices.empty(), "index.count", "it needs an index");
  if (values.elements.size() == 1 && values.dtype != x.dtype)
    throw NotModelled("an assigned value of another dtype");
  require_same_dtype(x, values);
  const Array positions = subscripted(positions_of(x), subscripts_of(call, "indices"));
  return written(x, positions, broadcast_to(values, positions.shape),
                 call.flag("accumulate") ? add_to : overwrite);
}

}  // namespace

std::vector<Definition> subscript_operators() {
  return {
      {"subscript",
       [](const Call& call) { return subscripted(call.input(), subscripts_of(call, "index")); }},
      {"assign", assign},
      {"index_put", index_put}};
}

}  // namespace assay::reference

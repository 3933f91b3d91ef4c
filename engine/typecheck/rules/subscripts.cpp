#include <algorithm>
#include <utility>

#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

bool is_mask(const Shaped& index) {
  return index.dtype == DType::boolean || index.dtype == DType::u8;
}

/// A name, a number, or a nested list of numbers.
Shaped index_type(const Inference& in, const Argument& item) {
  if (!item.is<Argument::List>()) return in.of(item);
  const auto& rows = item.as<Argument::List>();
  Shaped all = rows.empty() ? Shaped{DType::i64} : index_type(in, rows.front());
  for (const Argument& row : rows) {
    const Shaped next = index_type(in, row);
    require(next.dtype == all.dtype && next.dims == all.dims,
            "a list in the index is ragged or mixed");
  }
  all.dims.insert(all.dims.begin(), in.size(std::ssize(rows)));
  return {all.dtype, all.dims};
}

/// The numbers that an item spells out.
void add_written(const Argument& item, Shape& numbers) {
  if (item.is<Number>())
    numbers.push_back(item.is_integer() ? item.as_integer() : std::int64_t{item.as_flag()});
  if (!item.is<Argument::List>()) return;
  for (const Argument& row : item.as<Argument::List>()) add_written(row, numbers);
}

bool is_array(const Argument& item) {
  return !item.is<None>() && !item.is<Ellipsis>() && !item.is<Slice>();
}

std::int64_t axes_taken(const Inference& in, const Argument& item) {
  if (!is_array(item)) return item.is<Slice>() ? 1 : 0;
  const Shaped index = index_type(in, item);
  require(is_mask(index) || index.dtype == DType::i64 || index.dtype == DType::i32,
          "an index must be i64, i32 or bool", Code::dtype);
  return is_mask(index) ? index.rank() : 1;
}

/// Walks the axes of x and the items of an index together.
class Subscripting {
 public:
  Subscripting(Inference& in, std::string_view parameter) : in_(in), x_(in.first()) {
    const auto& items = in.step.argument(parameter).as<Argument::List>();
    std::int64_t taken = 0;
    for (const Argument& item : items) taken += axes_taken(in, item);
    require_rank(x_, taken);
    std::int64_t skipped = x_.rank() - taken;
    for (const Argument& item : items)
      item.is<Ellipsis>() ? keep_axes(std::exchange(skipped, 0)) : apply(item);
    keep_axes(skipped);
  }

  /// The arrays' common shape takes their place if they are neighbours, and goes first if not.
  Shaped result() && {
    if (arrays_.empty()) return {x_.dtype, kept_};
    const Dims common = in_.broadcast(arrays_);
    const std::size_t place = places_.front() == places_.back() ? places_.front() : 0;
    kept_.insert(kept_.begin() + static_cast<std::ptrdiff_t>(place), common.begin(), common.end());
    return {x_.dtype, kept_};
  }

 private:
  void keep_axes(std::int64_t count) {
    for (; count > 0; --count) kept_.push_back(x_.dims[axis_++]);
  }

  void apply(const Argument& item) {
    if (item.is<None>()) return kept_.push_back(in_.size(1));
    if (item.is<Slice>())
      return kept_.push_back(sliced_size(in_, x_.dims[axis_++], item.as<Slice>()));
    const Shaped index = index_type(in_, item);
    if (is_mask(index)) return apply_mask(item, index);
    if (item.is_integer()) check_position(in_, x_.dims[axis_], item.as_integer());
    if (index.rank() > 0) add_array(index);
    ++axis_;
  }

  void apply_mask(const Argument& item, const Shaped& mask) {
    for (std::int64_t axis = 0; axis < mask.rank(); ++axis) in_.equal(x_, axis_++, mask, axis);
    Shape flags;
    add_written(item, flags);
    const Dim count = item.is<Name>() ? in_.new_size() : in_.size(std::ranges::count(flags, 1));
    Dims sizes{count};
    sizes.insert(sizes.end(), mask.dims.begin(), mask.dims.end());
    in_.check(
        sizes, [](Sizes n) { return n[0] <= product(n.subspan(1)); },
        "a mask selects more elements than it has");
    add_array({DType::i64, {count}});
  }

  void add_array(const Shaped& index) {
    arrays_.push_back(index);
    places_.push_back(kept_.size());
  }

  Inference& in_;
  Shaped x_;
  std::int64_t axis_ = 0;
  Dims kept_;
  std::vector<Shaped> arrays_;
  /// For each array, how many axes were kept before it.
  std::vector<std::size_t> places_;
};

Results subscript(Inference& in) { return Subscripting(in, "index").result(); }

/// The value may have extra leading axes of size 1.
Results assign(Inference& in) {
  const Shaped target = subscript(in).front();
  Shaped value = in.operand("value");
  for (; value.rank() > target.rank(); value.dims.erase(value.dims.begin()))
    in.equal(value.dims.front(), in.size(1));
  in.broadcast_to(value, target);
  return in.first();
}

/// PyTorch casts a single value.
Results index_put(Inference& in) {
  const Shaped values = in.operand("values");
  require(!in.operands("indices").empty(), "it needs an index");
  if (values.dtype != in.first().dtype)
    in.check(
        values.dims, [](Sizes n) { return product(n) == 1; },
        "the values must have the input's dtype");
  in.broadcast_to(values, Subscripting(in, "indices").result());
  return in.first();
}

}  // namespace

Dim sliced_size(Inference& in, const Dim& size, const Slice& slice) {
  const std::int64_t step = slice.step.value_or(1);
  require(step > 0, "the step must be positive");
  if (slice.start.value_or(0) == 0 && !slice.stop && step == 1) return size;
  const auto length = [slice, step](Sizes n) -> Wide {
    const auto place = [&](Wide i) { return std::clamp<Wide>(i < 0 ? i + n[0] : i, 0, n[0]); };
    const Wide span = place(slice.stop.value_or(n[0])) - place(slice.start.value_or(0));
    return span > 0 ? (span + step - 1) / step : 0;
  };
  return in.derived({size}, length, "");
}

void add_subscript_rules(TypeRules& rules) {
  rules.insert({{"subscript", subscript}, {"assign", assign}, {"index_put", index_put}});
}

}  // namespace assay::engine::types

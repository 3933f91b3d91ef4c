#include <algorithm>
#include <numeric>

#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"

namespace assay::properties {
namespace {

struct Wanted {
  bool negatives = false;
  /// No position occurs twice along `axis`, as a write that does not accumulate needs.
  bool distinct = false;
  std::size_t axis = 0;
};

/// An index tensor of this shape into an axis of `size`.
Value indices(Sketch& step, const Shape& shape, std::int64_t size, Wanted wanted,
              bool may_be_narrow = true) {
  Shape order(std::max<std::int64_t>(size, 1));
  std::iota(order.begin(), order.end(), 0);
  step.random.shuffle(order);
  // A narrow range sends many values to one place.
  const std::int64_t range =
      step.random.chance(0.3) ? std::min<std::int64_t>(2, std::ssize(order)) : std::ssize(order);
  const std::int64_t inner = shape.empty() ? 1 : Layout::dense(shape).strides[wanted.axis];
  const std::int64_t length = shape.empty() ? 1 : shape[wanted.axis];
  std::vector<Number> values(element_count(shape));
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const std::int64_t along = i / inner % length, line = i % inner + i / inner / length;
    const std::int64_t position = order[wanted.distinct ? (along + line) % std::ssize(order)
                                                        : step.random.between(0, range - 1)];
    values[i] = wanted.negatives && step.random.chance(0.3) ? position - size : position;
  }
  return step.draft.input(may_be_narrow && step.random.chance(0.1) ? DType::i32 : DType::i64, shape,
                          values, "i");
}

/// Sets `dim`, and gives its axis and the subject's shape, with rank 0 as [1].
std::pair<std::size_t, Shape> choose_axis(Sketch& step) {
  const std::int64_t axis = step.any_axis();
  step.set("dim", step.spelled(axis, step.subject().rank()));
  return {axis, step.subject().rank() == 0 ? Shape{1} : step.subject().shape};
}

std::int64_t index_count(Sketch& step, std::int64_t size, bool distinct) {
  if (size == 0) return 0;
  const std::int64_t count =
      step.random.chance(0.5)
          ? size
          : draw_small_size(step.random, step.draft.swarm) + step.random.between(0, 1);
  return distinct || step.subject().rank() == 0 ? std::min(count, size) : count;
}

/// Sets the index of a gather or scatter, and gives its shape.
Shape elementwise_index(Sketch& step, bool distinct) {
  auto [axis, shape] = choose_axis(step);
  const std::int64_t size = shape[axis];
  for (std::int64_t& extent : shape) {
    if (extent > 1 && step.random.chance(0.2)) extent = step.random.between(1, extent);
  }
  shape[axis] = index_count(step, size, distinct);
  if (step.subject().rank() == 0 && shape[0] == 1) shape.clear();
  step.set("index", indices(step, shape, size, {.distinct = distinct, .axis = axis}));
  return shape;
}

void gather(Sketch& step) { elementwise_index(step, false); }

void scatter_from_tensor(Sketch& step, bool distinct) {
  Shape shape = elementwise_index(step, distinct);
  if (!shape.empty() && step.random.chance(0.08)) ++shape[step.random.below(shape.size())];
  step.set("src", step.companion(shape));
}

void scatter(Sketch& step) {
  if (step.random.chance(0.75)) return scatter_from_tensor(step, true);
  elementwise_index(step, true);
  step.set("src", {step.number()});
}

void accumulating_scatter(Sketch& step) { scatter_from_tensor(step, false); }

/// Sets a one-dimensional index, and gives the shape of what it selects.
Shape line_index(Sketch& step, bool fills, bool distinct = false) {
  auto [axis, shape] = choose_axis(step);
  const std::int64_t size = shape[axis];
  shape[axis] = index_count(step, size, distinct);
  const bool bare = shape[axis] == 1 && step.random.chance(0.3);
  step.set("index", indices(step, bare ? Shape{} : Shape{shape[axis]}, size,
                            {.negatives = fills, .distinct = distinct}, !fills && !distinct));
  return step.subject().rank() == 0 ? Shape{} : shape;
}

void index_select(Sketch& step) { line_index(step, false); }
void index_add(Sketch& step) { step.set("source", step.companion(line_index(step, false))); }

void index_fill(Sketch& step) {
  line_index(step, true);
  step.set("value", step.scalar());
}

Slice draw_slice(Sketch& step, std::int64_t size) {
  const auto bound = [&]() -> std::optional<std::int64_t> {
    if (step.random.chance(0.5)) return std::nullopt;
    return step.is_extreme() ? step.extreme_integer() : step.random.between(-size - 1, size + 1);
  };
  Slice slice{bound(), bound()};
  if (step.random.chance(0.4))
    slice.step = step.is_extreme() ? INT64_MAX : step.random.between(1, 3);
  return slice;
}

/// A mask, an index tensor or a written list for the axis at `axis`, which it moves past.
Argument draw_array_item(Sketch& step, std::size_t& axis, std::int64_t length, bool distinct,
                         bool may_be_list) {
  const Shape shape = step.subject().shape;
  if (step.random.chance(0.3)) {
    const auto first = shape.begin() + static_cast<std::ptrdiff_t>(axis);
    const Shape covered(first, first + step.random.between(1, shape.end() - first));
    axis += covered.size();
    return step.draft.fresh(DType::boolean, covered);
  }
  const std::int64_t size = shape[axis++];
  Shape index_shape{size == 0 ? 0 : distinct ? std::min(length, size) : length};
  if (step.random.chance(0.15)) index_shape.push_back(1);
  if (may_be_list && size > 0 && step.random.chance(0.25))
    return Argument::integers({step.random.between(-size, size - 1)});
  return indices(step, step.random.chance(0.08) ? Shape{} : index_shape, size,
                 {.negatives = true, .distinct = distinct});
}

Argument draw_index(Sketch& step, bool distinct) {
  const Shape shape = step.subject().shape;
  const bool has_arrays = step.random.chance(0.5);
  const std::int64_t length = step.random.between(1, 4);
  Argument::List items;
  bool has_ellipsis = false;
  for (std::size_t axis = 0;
       items.empty() || (axis < shape.size() && (has_ellipsis || step.random.chance(0.8)));) {
    if (!has_ellipsis && step.random.chance(0.15)) {
      has_ellipsis = true;
      axis += step.random.below(shape.size() - axis + 1);
      items.push_back({Ellipsis{}});
    } else if (axis == shape.size() || step.random.chance(0.12)) {
      items.push_back(has_arrays || step.random.chance(0.7)
                          ? Argument{}
                          : Argument{Number{step.random.chance(0.8)}});
    } else if (has_arrays && step.random.chance(0.55)) {
      items.push_back(draw_array_item(step, axis, length, distinct, true));
    } else if (const std::int64_t size = shape[axis++]; size > 0 && step.random.chance(0.35)) {
      items.push_back(Argument::integer(step.random.between(-size, size - 1)));
    } else {
      items.push_back({draw_slice(step, size)});
    }
  }
  return {items};
}

/// A tensor that broadcasts to what reading with the index gives.
Value value_for(Sketch& step, const Argument& index, bool may_mix = false) {
  const Shape read =
      step.draft.shape_of({.op = find_signature("subscript"), .arguments = {step.subject(), index}})
          .value_or(Shape{});
  return step.companion(
      step.draft.swarm.broadcasting ? draw_narrower_shape(step.random, read) : read, may_mix);
}

void subscript(Sketch& step) { step.set("index", draw_index(step, false)); }

void assign(Sketch& step) {
  step.set("index", draw_index(step, true));
  step.set("value", step.random.chance(0.25) ? Argument{step.number()}
                                             : value_for(step, step.argument("index"), true));
}

void index_put(Sketch& step) {
  const Shape shape = step.subject(1).shape;
  const bool distinct = !step.argument("accumulate").as_flag();
  const std::int64_t length = step.random.chance(0.3) ? shape[0] : step.random.between(1, 4);
  Argument::List items;
  for (std::size_t axis = 0; items.empty() || (axis < shape.size() && step.random.chance(0.5));) {
    items.push_back(draw_array_item(step, axis, length, distinct, false));
  }
  step.set("indices", {items});
  step.set("values", value_for(step, {items}));
}

/// Sets `src` to fit what the view gives with these arguments.
void fill_view(Sketch& step, std::string_view view, std::vector<Argument> arguments) {
  arguments.insert(arguments.begin(), step.subject());
  step.set("src",
           step.companion(step.draft.shape_of({.op = find_signature(view), .arguments = arguments})
                              .value_or(Shape{})));
}

void slice_scatter(Sketch& step) {
  step.subject(1);
  const auto [axis, shape] = choose_axis(step);
  const Slice slice = draw_slice(step, shape[axis]);
  step.set("start", slice.start ? Argument::integer(*slice.start) : Argument{});
  step.set("end", slice.stop ? Argument::integer(*slice.stop) : Argument{});
  step.set("step", slice.step.value_or(1));
  Argument::List items(axis, {Slice{}});
  items.push_back({slice});
  fill_view(step, "subscript", {{items}});
}

void select_scatter(Sketch& step) {
  step.subject(1);
  const auto [axis, shape] = choose_axis(step);
  step.set("index", step.random.between(-shape[axis], std::max<std::int64_t>(shape[axis] - 1, 0)));
  fill_view(step, "select", {step.argument("dim"), step.argument("index")});
}

void diagonal_scatter(Sketch& step) {
  const std::int64_t rank = step.subject(2).rank(), first = step.any_axis();
  step.set("dim1", step.spelled(first, rank));
  step.set("dim2", step.spelled((first + step.random.between(1, rank - 1)) % rank, rank));
  fill_view(step, "diagonal",
            {step.argument("offset"), step.argument("dim1"), step.argument("dim2")});
}

void masked_scatter(Sketch& step) {
  const Shape x = step.subject().shape;
  const Value mask = step.draft.fresh(
      DType::boolean, step.draft.swarm.broadcasting ? draw_narrower_shape(step.random, x) : x);
  step.set("mask", mask);
  step.set("source", step.companion(step.random.chance(0.6)
                                        ? x
                                        : Shape{element_count(x) + step.random.between(0, 2)}));
}

/// Sets `dim` or leaves it out, and gives the axis and the shape that the operator then sees.
std::pair<std::size_t, Shape> axis_or_flat(Sketch& step) {
  if (step.subject().rank() > 0 && step.varies("dim", 0.8)) return choose_axis(step);
  step.keep_default("dim");
  return {0, {element_count(step.subject().shape)}};
}

void take_along_dim(Sketch& step) {
  auto [axis, shape] = axis_or_flat(step);
  const std::int64_t size = shape[axis];
  for (std::int64_t& extent : shape) {
    if (step.draft.swarm.broadcasting && step.random.chance(0.4)) extent = extent == 1 ? 2 : 1;
  }
  shape[axis] = index_count(step, size, false);
  step.set("indices", indices(step, shape, size, {.axis = axis}, false));
}

void repeat_interleave(Sketch& step) {
  const auto [axis, shape] = axis_or_flat(step);
  if (step.random.chance(0.5)) return step.set("repeats", step.random.between(0, 3));
  step.set("repeats", indices(step, {step.random.chance(0.85) ? shape[axis] : 1}, 4, {}));
}

void one_hot(Sketch& step) {
  const Shape shape = step.draft.shape(0, 3);
  const std::int64_t classes = step.random.between(1, element_count(shape) > 100 ? 3 : 20);
  step.adopt(indices(step, shape, classes, {}, false));
  step.set("num_classes", step.random.chance(0.7) ? classes : -1);
}

}  // namespace

std::vector<Recipe> indexing_recipes() {
  return {{"subscript", subscript},
          {"assign", assign},
          {"index_select", index_select},
          {"gather", gather},
          {"scatter", scatter},
          {"scatter_add", accumulating_scatter},
          {"scatter_reduce", accumulating_scatter},
          {"index_add", index_add},
          {"index_fill", index_fill},
          {"index_put", index_put},
          {"index_copy",
           [](Sketch& step) { step.set("source", step.companion(line_index(step, false, true))); }},
          {"slice_scatter", slice_scatter},
          {"select_scatter", select_scatter},
          {"diagonal_scatter", diagonal_scatter},
          {"masked_scatter", masked_scatter},
          {"take_along_dim", take_along_dim},
          {"repeat_interleave", repeat_interleave},
          {"one_hot", one_hot}};
}

}  // namespace assay::properties

#include <algorithm>
#include <numeric>

#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"

namespace assay::properties {
namespace {

void reshape(Sketch& step) {
  std::int64_t left = element_count(step.subject().shape);
  Shape shape(step.random.between(left == 1 ? 0 : 1, 4), 1);
  for (std::int64_t prime = 2; left > 1; ++prime) {
    for (; left % prime == 0; left /= prime) shape[step.random.below(shape.size())] *= prime;
  }
  if (left == 0) shape[step.random.below(shape.size())] = 0;
  if (!shape.empty() && step.random.chance(0.3)) shape[step.random.below(shape.size())] = -1;
  step.set("shape", shape);
}

void expand(Sketch& step) {
  const Shape& from = step.subject().shape;
  Shape size = draw_wider_shape(step.random, step.draft.swarm, from);
  for (std::size_t back = 1; back <= from.size(); ++back) {
    if (step.random.chance(0.2)) size[size.size() - back] = -1;
  }
  step.set("size", size);
}

/// Sets an axis parameter, and gives the size of that axis.
std::int64_t choose_axis(Sketch& step, std::string_view parameter, std::int64_t min_rank) {
  const Shape shape = step.subject(min_rank).shape;
  const std::int64_t axis = step.any_axis();
  step.set(parameter, step.spelled(axis, std::ssize(shape)));
  return shape.empty() ? 1 : shape[axis];
}

Shape shuffled_axes(Sketch& step) {
  Shape axes(step.subject().rank());
  std::iota(axes.begin(), axes.end(), 0);
  step.random.shuffle(axes);
  for (std::int64_t& axis : axes) axis = step.spelled(axis, std::ssize(axes));
  return axes;
}

std::int64_t least_size(const Sketch& step, std::int64_t size) {
  return step.draft.swarm.empty_axes || size == 0 ? 0 : 1;
}

void permute(Sketch& step) { step.set("dims", shuffled_axes(step)); }

void unsqueeze(Sketch& step) {
  const std::int64_t rank = step.subject().rank();
  step.set("dim", step.random.between(-rank - 1, rank));
}

void flatten(Sketch& step) {
  const std::int64_t rank = step.subject().rank(), first = step.any_axis();
  step.set("start_dim", step.spelled(first, rank));
  step.set("end_dim", step.spelled(step.random.between(first, std::max(first, rank - 1)), rank));
}

void narrow(Sketch& step) {
  const std::int64_t size = choose_axis(step, "dim", 1);
  const std::int64_t length = step.random.between(least_size(step, size), size),
                     start = step.random.between(0, size - length);
  step.set("start", start < size ? step.spelled(start, size) : start);
  step.set("length", length);
}

void select(Sketch& step) {
  const std::int64_t size = choose_axis(step, "dim", 1);
  step.set("index", step.random.between(-size, std::max<std::int64_t>(size - 1, 0)));
}

void diagonal(Sketch& step) {
  step.subject(2);
  const Shape axes = step.random.chance(0.3) ? Shape{0, 1} : shuffled_axes(step);
  step.set("dim1", axes[0]);
  step.set("dim2", axes[1]);
  if (!step.draft.swarm.extreme_arguments) step.set("offset", step.random.between(-1, 1));
}

void unfold(Sketch& step) {
  const std::int64_t size = choose_axis(step, "dimension", 0);
  step.set("size", step.random.between(least_size(step, size), std::min<std::int64_t>(size, 5)));
  step.set("step", step.is_extreme() ? step.random.pick<std::int64_t>({100, INT32_MAX, INT64_MAX})
                                     : step.random.between(1, 3));
}

void roll(Sketch& step) {
  Shape dims(step.subject().rank() == 0 ? 0 : step.random.between(0, 3));
  for (std::int64_t& dim : dims) dim = step.spelled(step.any_axis(), step.subject().rank());
  Shape shifts(std::max<std::size_t>(dims.size(), 1));
  for (std::int64_t& shift : shifts)
    shift = step.is_extreme() ? step.extreme_integer() : step.random.between(-5, 5);
  step.set("shifts", shifts);
  step.set("dims", dims.empty() ? Argument{} : Argument::integers(dims));
}

void repeat(Sketch& step) {
  const Shape shape = step.subject().shape;
  Shape repeats(shape.size() + step.random.below(2), 1);
  for (int grown = 0; grown < 2 && !repeats.empty() && element_count(shape) < 2000; ++grown) {
    repeats[step.random.below(repeats.size())] = draw_small_size(step.random, step.draft.swarm);
  }
  step.set("repeats", repeats);
}

void cat(Sketch& step) {
  const Value first = step.subject(1);
  const std::int64_t axis = step.any_axis();
  Argument::List parts{first};
  for (std::int64_t more = step.random.between(0, 3); more > 0; --more) {
    Shape shape = first.shape;
    if (step.random.chance(0.7)) shape[axis] = draw_small_size(step.random, step.draft.swarm);
    parts.push_back(step.companion(
        step.draft.swarm.empty_axes && step.random.chance(0.2) ? Shape{0} : shape, true));
  }
  step.random.shuffle(parts);
  step.set("tensors", {parts});
  step.set("dim", step.spelled(axis, first.rank()));
}

void stack(Sketch& step) {
  Argument::List parts{step.subject()};
  for (std::int64_t more = step.random.between(0, 2); more > 0; --more)
    parts.push_back(step.companion(step.subject().shape, true));
  step.set("tensors", {parts});
  unsqueeze(step);
}

void split(Sketch& step) {
  const std::int64_t size = choose_axis(step, "dim", 1);
  if (step.random.chance(0.5)) {
    const std::int64_t each =
        step.is_extreme() ? INT64_MAX : step.random.between(size / 4 + 1, size + 1);
    step.results = size == 0 ? 1 : (size - 1) / each + 1;
    return step.set("split_size_or_sections", each);
  }
  Shape sections{size};
  for (std::int64_t more = step.random.between(0, 2); more > 0; --more) {
    const std::int64_t cut = step.random.between(0, sections.back());
    sections.back() -= cut;
    sections.push_back(cut);
  }
  step.results = sections.size();
  step.set("split_size_or_sections", sections);
}

void pad(Sketch& step) {
  const std::string mode = step.argument("mode").as<std::string>();
  const bool constant = mode == "constant";
  const Shape shape = step.subject(constant ? 0 : 2).shape;
  const std::int64_t rank = std::ssize(shape);
  const std::int64_t axes =
      constant ? step.random.between(0, rank)
               : step.random.between(std::max<std::int64_t>(1, rank - 2), rank - 1);
  Shape amounts;
  for (std::int64_t k = 0; k < 2 * axes; ++k) {
    const std::int64_t size = shape[rank - 1 - k / 2];
    const std::int64_t most = mode == "reflect" ? size - 1 : mode == "circular" ? size : 2;
    amounts.push_back(size > 1 && step.random.chance(0.12)
                          ? -1
                          : step.random.between(0, std::clamp<std::int64_t>(most, 0, 3)));
  }
  step.set("pad", amounts);
  if (!constant) step.set("value", Argument{});
}

void triangle(Sketch& step) { step.subject(2); }

}  // namespace

std::vector<Recipe> shape_recipes() {
  return {{"reshape", reshape}, {"permute", permute},   {"unsqueeze", unsqueeze},
          {"expand", expand},   {"flatten", flatten},   {"narrow", narrow},
          {"select", select},   {"diagonal", diagonal}, {"unfold", unfold},
          {"roll", roll},       {"repeat", repeat},     {"cat", cat},
          {"stack", stack},     {"split", split},       {"pad", pad},
          {"tril", triangle},   {"triu", triangle}};
}

}  // namespace assay::properties

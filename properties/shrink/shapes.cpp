// The passes that cut sizes and ranks, and straighten layouts.

#include <algorithm>
#include <functional>
#include <set>

#include "assay/properties/generate/arrangement.hpp"
#include "assay/properties/shrink/passes.hpp"

namespace assay::properties {
namespace {

/// What is left of an axis: `length` positions, with `skipped` taken out after the first `kept`.
struct Window {
  std::int64_t length;
  std::int64_t kept;
  std::int64_t skipped;
};

/// An empty axis grows into ones, since an empty tensor is less plain than a single element.
Literal windowed(const Literal& literal, std::size_t axis, Window window) {
  Shape shape = literal.shape;
  shape[axis] = window.length;
  std::vector<Number> values;
  const std::int64_t inner = Layout::dense(literal.shape).strides[axis];
  std::int64_t position = 0;
  for (const Number& value : literal.values()) {
    const std::int64_t past = position++ / inner % literal.shape[axis] - window.kept;
    if (past < 0 || past >= window.skipped) values.push_back(value);
  }
  values.resize(element_count(shape), 1.0);
  return Literal::of(literal.dtype, shape, values, Arrangement::of(literal).layout(shape));
}

std::vector<Window> windows_of(std::int64_t size) {
  if (size == 0) return {{1, 0, 0}};
  std::set<std::int64_t, std::greater<>> cuts{size - 1, size - 2, size - size / 4, size - size / 2};
  for (std::int64_t cut = size / 2; cut > 0; cut /= 2) cuts.insert(cut);
  std::vector<Window> windows;
  for (const std::int64_t cut : cuts) {
    if (cut < 1 || cut >= size) continue;
    windows.push_back({size - cut, size - cut, cut});
    if (size > 8 * cut + 7) continue;
    for (std::int64_t kept = 0; kept + cut < size; kept += cut)
      windows.push_back({size - cut, kept, cut});
  }
  return windows;
}

/// Applies `edit` to every argument whose parameter takes one of `kinds`.
Program with_arguments(Program program, std::initializer_list<Takes> kinds,
                       const std::function<void(Argument&)>& edit) {
  for (Step& step : program.steps) {
    for (std::size_t i = 0; i < step.arguments.size(); ++i) {
      if (std::ranges::count(kinds, step.op->parameters[i].takes) > 0) edit(step.arguments[i]);
    }
  }
  return program;
}

void each_integer(Argument& argument, const std::function<std::int64_t(std::int64_t)>& f) {
  if (argument.is_integer()) argument = Argument::integer(f(argument.as_integer()));
  if (auto* list = std::get_if<Argument::List>(&argument.value)) {
    for (Argument& item : *list) each_integer(item, f);
  }
}

using AxisFilter = std::function<bool(std::size_t input, std::int64_t axis, std::int64_t rank)>;

/// The axes that have to change together: all, those that broadcasting lines up, those at one
/// position from the front, or a single one.
std::vector<AxisFilter> axis_groups(const Program& program, std::int64_t size) {
  std::vector<AxisFilter> groups{[](std::size_t, std::int64_t, std::int64_t) { return true; }};
  std::set<std::int64_t> from_back, from_front;
  std::vector<AxisFilter> singles;
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    const Shape& shape = program.inputs[i].literal.shape;
    for (std::int64_t k = 0; k < std::ssize(shape); ++k) {
      if (shape[k] != size) continue;
      if (from_back.insert(std::ssize(shape) - k).second) {
        groups.emplace_back([back = std::ssize(shape) - k](auto, auto axis, auto rank) {
          return rank - axis == back;
        });
      }
      if (from_front.insert(k).second)
        groups.emplace_back([k](auto, auto axis, auto) { return axis == k; });
      singles.emplace_back([i, k](auto input, auto axis, auto) { return input == i && axis == k; });
    }
  }
  groups.insert(groups.end(), singles.begin(), singles.end());
  return groups;
}

/// Applies `edit` to the chosen axes of this size, from the last axis to the first.
Program with_axes(Program program, std::int64_t size, const AxisFilter& chosen,
                  const std::function<Literal(const Literal&, std::size_t)>& edit) {
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    Literal& literal = program.inputs[i].literal;
    const std::int64_t rank = std::ssize(literal.shape);
    for (std::int64_t axis = rank; axis-- > 0;) {
      if (literal.shape[axis] == size && chosen(i, axis, rank)) literal = edit(literal, axis);
    }
  }
  return program;
}

void add_if_new(Candidates& candidates, Program candidate) {
  if (std::ranges::find(candidates, candidate) == candidates.end())
    candidates.push_back(std::move(candidate));
}

Literal without_axis(const Literal& literal, std::size_t axis) {
  Shape shape = literal.shape;
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
  return Literal::of(literal.dtype, shape, literal.values(),
                     Arrangement::of(literal).without(axis).layout(shape));
}

}  // namespace

Candidates smaller_sizes(const Failing& failing) {
  std::set<std::int64_t, std::greater<>> sizes;
  for (const Input& input : failing.program.inputs)
    sizes.insert(input.literal.shape.begin(), input.literal.shape.end());
  Candidates candidates;
  for (const std::int64_t size : sizes) {
    const std::vector<AxisFilter> groups = axis_groups(failing.program, size);
    for (const Window window : windows_of(size)) {
      for (const AxisFilter& group : groups) {
        const Program cut =
            with_axes(failing.program, size, group, [&](const Literal& literal, std::size_t axis) {
              return windowed(literal, axis, window);
            });
        add_if_new(candidates, cut);
        add_if_new(candidates,
                   with_arguments(cut, {Takes::integer, Takes::integers}, [&](Argument& argument) {
                     each_integer(argument,
                                  [&](std::int64_t n) { return n == size ? window.length : n; });
                   }));
      }
    }
  }
  return candidates;
}

Candidates lower_ranks(const Failing& failing) {
  Candidates candidates;
  for (const AxisFilter& group : axis_groups(failing.program, 1)) {
    const Program flatter = with_axes(failing.program, 1, group, without_axis);
    // The axes that arguments name may have moved, and lists with an entry per axis be too long.
    for (const std::int64_t side : {0, 1, -1}) {
      const Program renumbered =
          with_arguments(flatter, {Takes::dim, Takes::dims}, [&](Argument& argument) {
            each_integer(argument,
                         [&](std::int64_t dim) { return dim * side > 0 ? dim - side : dim; });
          });
      add_if_new(candidates, renumbered);
      add_if_new(candidates, with_arguments(renumbered, {Takes::integers}, [](Argument& argument) {
                   if (auto* list = std::get_if<Argument::List>(&argument.value))
                     std::erase(*list, Argument::integer(1));
                 }));
    }
  }
  Program flat = failing.program;
  for (Input& input : flat.inputs) {
    const Literal x = input.literal;
    if (x.shape.size() > 1) input.literal = Literal::of(x.dtype, {x.size()}, x.values());
  }
  add_if_new(candidates, flat);
  return candidates;
}

Candidates denser_layouts(const Failing& failing) {
  Candidates candidates{failing.program};
  for (Input& input : candidates.front().inputs) input.literal = input.literal.dense();
  for (std::size_t i = 0; i < failing.program.inputs.size(); ++i) {
    const Literal& literal = failing.program.inputs[i].literal;
    if (literal.is_dense()) continue;
    const Arrangement now = Arrangement::of(literal);
    std::vector<Arrangement> plainer{Arrangement::dense(literal.shape.size()), {now.axes, 0}, now};
    std::ranges::sort(plainer.back().axes, std::greater{}, &Arrangement::Axis::axis);
    for (std::size_t k = 0; k < now.axes.size(); ++k) {
      plainer.emplace_back(now).axes[k] = {now.axes[k].axis};
      plainer.emplace_back(now).axes[k] = {now.axes[k].axis, 1, 1};
    }
    for (const Arrangement& arrangement : plainer) {
      candidates.emplace_back(failing.program).inputs[i].literal = Literal::of(
          literal.dtype, literal.shape, literal.values(), arrangement.layout(literal.shape));
    }
  }
  return candidates;
}

}  // namespace assay::properties

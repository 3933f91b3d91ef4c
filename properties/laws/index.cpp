// The laws under index/: reading and filling through an index.

#include <algorithm>

#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/derivation.hpp"
#include "assay/properties/laws/program_law.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {
namespace {

using oracles::Judgement;

Literal counting(DType dtype, const Shape& shape) {
  std::vector<Number> values(element_count(shape));
  for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = i;
  return Literal::of(dtype, shape, values);
}

/// The row-major positions that the first step's index picks, in the shape that reading gives.
Literal picked_positions(const Program& program) {
  const Step& step = program.steps.front();
  Derivation derived({program.inputs});
  const Argument places =
      derived.input(counting(DType::i64, named_input(program, step.arguments[0]).shape));
  const Argument picked = derived.step("subscript", {places, step.argument("index")});
  reference::Values values = reference::inputs_of(derived.program());
  reference::advance(derived.program(), 0, values);
  return values.at(picked.as<Name>().text);
}

bool repeats_no_position(const Program& program) {
  std::set<std::int64_t> seen;
  return std::ranges::all_of(picked_positions(program).values(), [&](const Number& position) {
    return seen.insert(std::get<std::int64_t>(position)).second;
  });
}

constexpr Premise a_fill{
    "one valid assign of a tensor, whose index repeats no position", [](const Program& program) {
      return is_one_step(program, "assign") && program.steps[0].argument("value").is<Name>() &&
             repeats_no_position(program);
    }};

std::optional<Program> draw_fill(Random& random, const Scope& scope) {
  return draw_step(random, scope, "assign");
}

std::optional<Program> draw_read(Random& random, const Scope& scope) {
  return draw_step(random, scope, "subscript");
}

/// `value` as a view of this shape, whatever leading axes of size 1 it has.
Literal broadcast(Literal value, const Shape& shape) {
  Shape strides(shape.size(), 0);
  for (std::size_t back = 1; back <= std::min(shape.size(), value.shape.size()); ++back) {
    const std::size_t axis = value.shape.size() - back;
    if (value.shape[axis] != 1) strides[shape.size() - back] = value.layout.strides[axis];
  }
  return {value.dtype, shape, {strides, value.layout.offset}, std::move(value.storage)};
}

Judgement reads_right(const Subject& subject, const Program& program) {
  return overall_judgement(*subject.backend, program);
}

Judgement fill_with_itself(const Subject& subject, const Program& program) {
  const Step& read = program.steps.front();
  Derivation derived(program);
  derived.step("assign", {read.arguments[0], read.argument("index"), derived.last()});
  return derived.expect(*subject.backend, named_input(program, read.arguments[0]));
}

Judgement read_after_fill(const Subject& subject, const Program& program) {
  const Step& fill = program.steps.front();
  Derivation derived(program);
  derived.step("subscript", {derived.last(), fill.argument("index")});
  const Literal& value = named_input(program, fill.argument("value"));
  if (value.dtype != named_input(program, fill.arguments[0]).dtype)
    return {Verdict::undecided, "the value is cast"};
  return derived.expect(*subject.backend, broadcast(value, picked_positions(program).shape));
}

Judgement fill_keeps_the_rest(const Subject& subject, const Program& program) {
  const Step& fill = program.steps.front();
  const Literal& x = named_input(program, fill.arguments[0]);
  return Derivation(program).run(*subject.backend, [&](const reference::Values& values) {
    const Literal& y = values.at(fill.results.front());
    std::vector<Number> expected = x.values();
    if (y.shape == x.shape) {
      const std::vector<Number> filled = y.values();
      for (const Number& position : picked_positions(program).values())
        expected[std::get<std::int64_t>(position)] = filled[std::get<std::int64_t>(position)];
    }
    return same_elements(fill.results.front(), y, Literal::of(x.dtype, x.shape, expected));
  });
}

Judgement second_fill_wins(const Subject& subject, const Program& program) {
  const Step& fill = program.steps.front();
  const Argument& x = fill.arguments[0];
  const Argument& index = fill.argument("index");
  Derivation derived(program);
  const Argument earlier =
      derived.input(counting(named_input(program, x).dtype, picked_positions(program).shape));
  const Argument once = derived.step("assign", {x, index, earlier});
  const std::string twice =
      derived.step("assign", {once, index, fill.argument("value")}).as<Name>().text;
  return derived.run(*subject.backend, [&](const reference::Values& values) {
    return same_elements(twice, values.at(twice), values.at(fill.results.front()));
  });
}

Argument draw_slices(Random& random, const Shape& shape) {
  Argument::List slices(random.between(1, std::ssize(shape)));
  for (std::size_t axis = 0; axis < slices.size(); ++axis) {
    const std::int64_t size = shape[axis];
    Slice slice;
    if (random.chance(0.5)) slice.start = random.between(-size - 1, size / 2);
    if (random.chance(0.3)) slice.stop = random.between(-size / 2 - 1, size + 1);
    if (random.chance(0.4)) slice.step = random.between(1, 3);
    if (random.chance(0.03)) slice.start = INT64_MIN;
    if (random.chance(0.03)) slice.stop = INT64_MAX;
    slices[axis] = {slice};
  }
  return {slices};
}

std::optional<Program> draw_two_slicings(Random& random, const Scope& scope) {
  if (std::ranges::count(scope.operators, find_signature("subscript")) == 0) return std::nullopt;
  const Literal x = draw_tensor(random, scope, random.pick(scope.dtypes), 1);
  return Program{{{"x", x}},
                 {step_of("y", "subscript", {{Name{"x"}}, draw_slices(random, x.shape)}),
                  step_of("y2", "subscript", {{Name{"y"}}, draw_slices(random, x.shape)})},
                 {"y2"}};
}

bool is_two_slicings(const Program& program) {
  const auto only_slices = [](const Step& step) {
    return step.op->name == "subscript" &&
           std::ranges::all_of(step.argument("index").as<Argument::List>(), &Argument::is<Slice>);
  };
  const std::vector<Step>& steps = program.steps;
  return steps.size() == 2 && std::ranges::all_of(steps, only_slices) &&
         steps[1].operands() == steps[0].results && is_valid(program);
}

/// The positions first, first + step, ... of an axis.
struct Progression {
  std::int64_t first;
  std::int64_t step;
  std::int64_t count;

  Progression sliced(const Slice& slice) const {
    const auto clamped = [&](std::int64_t at) {
      return std::clamp<std::int64_t>(at < 0 ? at + count : at, 0, count);
    };
    const std::int64_t start = clamped(slice.start.value_or(0));
    const std::int64_t stop = clamped(slice.stop.value_or(count));
    const std::int64_t stride = slice.step.value_or(1);
    if (start >= stop) return {0, 1, 0};
    const std::int64_t kept = (stop - start - 1) / stride + 1;
    return {first + start * step, kept == 1 ? 1 : step * stride, kept};
  }
};

Judgement slices_compose(const Subject& subject, const Program& program) {
  const Argument& x = program.steps[0].arguments[0];
  const Shape& shape = named_input(program, x).shape;
  Argument::List composed;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Progression kept{0, 1, shape[axis]};
    for (const Step& step : program.steps) {
      const auto& slices = step.argument("index").as<Argument::List>();
      if (axis < slices.size()) kept = kept.sliced(slices[axis].as<Slice>());
    }
    composed.push_back({Slice{kept.first, kept.first + kept.count * kept.step, kept.step}});
  }
  Derivation derived(program);
  const std::string& twice = program.steps[1].results.front();
  const std::string once = derived.step("subscript", {x, {composed}}).as<Name>().text;
  return derived.run(*subject.backend, [&](const reference::Values& values) {
    return same_elements(twice, values.at(twice), values.at(once));
  });
}

/// The reference leaves a scatter unspecified if it writes two values to one position.
bool is_scatter_of_a_tensor(const Program& program) {
  if (!is_one_step(program, "scatter") || !program.steps[0].argument("src").is<Name>())
    return false;
  const Literal& index = named_input(program, program.steps[0].argument("index"));
  const Literal& src = named_input(program, program.steps[0].argument("src"));
  return index.size() > 0 && index.shape.size() == src.shape.size();
}

Judgement gather_undoes_scatter(const Subject& subject, const Program& program) {
  const Step& scatter = program.steps.front();
  Literal written = named_input(program, scatter.argument("src"));
  written.shape = named_input(program, scatter.argument("index")).shape;
  Derivation derived(program);
  derived.step("gather", {derived.last(), scatter.argument("dim"), scatter.argument("index")});
  return derived.expect(*subject.backend, written);
}

}  // namespace

std::vector<Law> index_laws() {
  return erased({
      {"index/reading",
       "x[i] is what the reference reads, for every kind of index",
       {"one valid subscript",
        [](const Program& program) { return is_one_step(program, "subscript"); }},
       draw_read,
       reads_right},
      {"index/fill-with-itself",
       "Filling x at i with x[i] gives x",
       {"one valid subscript, whose index repeats no position",
        [](const Program& program) {
          return is_one_step(program, "subscript") && repeats_no_position(program);
        }},
       draw_read,
       fill_with_itself},
      {"index/read-after-fill", "Reading i after a fill at i gives the broadcast value", a_fill,
       draw_fill, read_after_fill},
      {"index/fill-keeps-the-rest", "A fill at i leaves every other position as it was", a_fill,
       draw_fill, fill_keeps_the_rest},
      {"index/second-fill-wins", "Of two fills at i, the second wins", a_fill, draw_fill,
       second_fill_wins},
      {"index/slices-compose",
       "A slice of a slice is one slice",
       {"two valid subscripts of slices alone, the second reading the first", is_two_slicings},
       draw_two_slicings,
       slices_compose},
      {"index/gather-undoes-scatter",
       "gather(scatter(x, dim, i, src), dim, i) is the part of src that was written",
       {"one valid scatter of a tensor, with an index of its rank that is not empty",
        is_scatter_of_a_tensor},
       [](Random& random, const Scope& scope) { return draw_step(random, scope, "scatter"); },
       gather_undoes_scatter},
  });
}

}  // namespace assay::properties

#include "assay/properties/laws/damage.hpp"

#include <algorithm>

namespace assay::properties {
namespace {

using List = Argument::List;

bool is_dim(const Parameter& parameter) {
  return parameter.takes == Takes::dim || parameter.takes == Takes::dims;
}

bool is_size(const Parameter& parameter) {
  constexpr std::array names{"k", "length", "size", "step", "steps", "n", "m"};
  return parameter.takes == Takes::integers || parameter.takes == Takes::lengths ||
         (parameter.takes == Takes::integer && std::ranges::count(names, parameter.name) > 0);
}

bool is_position(const Parameter& parameter) { return parameter.role == Role::index; }

template <bool (*wanted)(const Parameter&)>
bool has(const Signature& op) {
  return std::ranges::any_of(op.parameters, wanted);
}

/// One of the step's arguments for such a parameter, or null.
Argument* pick_argument(Random& random, Step& step, bool (*wanted)(const Parameter&)) {
  std::vector<Argument*> found;
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    if (wanted(step.op->parameters[i])) found.push_back(&step.arguments[i]);
  }
  return found.empty() ? nullptr : random.pick(found);
}

/// An item at the bottom of nested lists, or an empty list.
Argument& pick_leaf(Random& random, Argument& argument) {
  auto* items = std::get_if<List>(&argument.value);
  if (items == nullptr || items->empty()) return argument;
  return pick_leaf(random, (*items)[random.below(items->size())]);
}

/// Mostly the first integer outside [-count, count), where an off-by-one would show.
std::int64_t outside(Random& random, std::int64_t count) {
  if (random.chance(0.1))
    return random.pick<std::int64_t>({INT64_MAX, INT64_MIN, std::int64_t{1} << 32});
  const std::int64_t beyond = count + (random.chance(0.7) ? 0 : random.between(1, 3));
  return random.chance(0.6) ? beyond : -beyond - 1;
}

void resize_input(Random& random, Literal& x) {
  Shape shape = x.shape;
  if (shape.empty() || random.chance(0.2)) {
    shape.insert(shape.begin() + random.between(0, std::ssize(shape)), random.between(1, 2));
  } else if (random.chance(0.2)) {
    shape.erase(shape.begin() + random.between(0, std::ssize(shape) - 1));
  } else {
    std::int64_t& size = shape[random.below(shape.size())];
    size += size > 0 && random.chance(0.4) ? -1 : 1;
  }
  std::vector<Number> values = x.values();
  values.resize(element_count(shape), false);
  x = Literal::of(x.dtype, shape, values);
}

void resize_argument(Random& random, Argument& sizes) {
  auto* items = std::get_if<List>(&sizes.value);
  if (items != nullptr && !items->empty() && random.chance(0.3)) return items->pop_back();
  Argument& size = pick_leaf(random, sizes);
  if (!size.is_integer()) return;
  const std::int64_t old = std::clamp<std::int64_t>(size.as_integer(), INT32_MIN, INT32_MAX);
  size = Argument::integer(random.pick<std::int64_t>({old + 1, old + 4, -1, -2}));
}

void damage_shape(Random& random, const Scope&, Program& program) {
  Argument* sizes = pick_argument(random, program.steps.back(), is_size);
  if (sizes != nullptr && (program.inputs.empty() || random.chance(0.5))) {
    resize_argument(random, *sizes);
  } else if (!program.inputs.empty()) {
    resize_input(random, program.inputs[random.below(program.inputs.size())].literal);
  }
}

const Shape& subject_shape(const Program& program) {
  return program.find_input(program.steps.back().operands().front())->literal.shape;
}

void damage_dim(Random& random, const Scope&, Program& program) {
  Step& step = program.steps.back();
  Argument& dims = *pick_argument(random, step, is_dim);
  if (dims.is<None>()) return;
  auto* items = std::get_if<List>(&dims.value);
  if (items != nullptr && items->empty()) return;
  if (items != nullptr && items->size() > 1 && random.chance(0.4)) {
    items->front() = items->back();
    return;
  }
  pick_leaf(random, dims) = Argument::integer(outside(random, std::ssize(subject_shape(program))));
}

void damage_index_tensor(Random& random, Literal& index, std::int64_t position) {
  std::vector<Number> values = index.values();
  if (values.empty() || category(index.dtype) != Category::integer) return;
  values[random.below(values.size())] = position;
  index = Literal::of(index.dtype, index.shape, values);
}

void damage_index(Random& random, const Scope&, Program& program) {
  Step& step = program.steps.back();
  const Shape& shape = subject_shape(program);
  const std::int64_t size = shape.empty() ? 1 : random.pick(shape);
  // Some operators take no negative position at all.
  const std::int64_t position = random.chance(0.15) ? -1 : outside(random, size);
  Argument& index = *pick_argument(random, step, is_position);
  const bool is_subscript = step.op->name == "subscript" || step.op->name == "assign";
  if (is_subscript && random.chance(0.2))
    return std::get<List>(index.value).push_back(Argument::integer(0));
  Argument& item = pick_leaf(random, index);
  if (item.is_integer()) {
    item = Argument::integer(position);
  } else if (auto* slice = std::get_if<Slice>(&item.value)) {
    slice->step = random.between(-2, 0);
  } else if (item.is<Name>()) {
    const auto input = std::ranges::find(program.inputs, item.as<Name>().text, &Input::name);
    damage_index_tensor(random, input->literal, position);
  }
}

void damage_dtype(Random& random, const Scope& scope, Program& program) {
  if (program.inputs.empty()) return;
  Literal& x = program.inputs[random.below(program.inputs.size())].literal;
  x = Literal::of(random.pick(scope.dtypes), x.shape, x.values(), x.layout);
}

bool takes_tensors(const Signature& op) { return op.family != Family::creation; }

/// A function of one element takes any shape.
bool has_shape_rule(const Signature& op) { return op.family != Family::unary; }

}  // namespace

Damage shape_damage() { return {has_shape_rule, damage_shape}; }
Damage dim_damage() { return {has<is_dim>, damage_dim}; }
Damage index_damage() { return {has<is_position>, damage_index}; }
Damage dtype_damage() { return {takes_tensors, damage_dtype}; }

}  // namespace assay::properties

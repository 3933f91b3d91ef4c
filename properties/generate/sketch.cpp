#include "assay/properties/generate/sketch.hpp"

#include <algorithm>
#include <numeric>

#include "assay/oracles/judging/restrictions.hpp"
#include "assay/properties/generate/shapes.hpp"
#include "assay/properties/generate/values.hpp"

namespace assay::properties {
namespace {

bool takes_a_tensor(const Parameter& parameter) {
  return parameter.takes == Takes::tensor || parameter.takes == Takes::operand;
}

/// A dtype that holds numbers as a user would write them beside a tensor of `dtype`.
DType number_dtype(Random& random, const Swarm& swarm, DType dtype) {
  if (swarm.mixed_dtypes && random.chance(0.4))
    return random.pick({DType::boolean, DType::i64, DType::f32});
  if (!is_inexact(dtype)) return swarm.extreme_arguments && random.chance(0.5) ? DType::i64 : dtype;
  if (random.chance(0.2)) return DType::i8;
  if (is_complex(dtype) && random.chance(0.5)) return dtype;
  return swarm.extreme_arguments || (!swarm.near_limits && random.chance(0.5)) ? DType::f64
                                                                               : part_dtype(dtype);
}

}  // namespace

const Value& Sketch::subject(std::int64_t min_rank, std::int64_t max_rank) {
  if (subject_) return *subject_;
  const oracles::Restriction& restriction = restriction_in(draft.scope, op_);
  min_rank = std::max(min_rank, std::min(restriction.min_rank, max_rank));
  max_rank = std::min(max_rank, std::max(restriction.max_rank, min_rank));
  if (draft.focus && draft.focus->rank() >= min_rank && draft.focus->rank() <= max_rank)
    return subject_.emplace(*draft.focus);
  std::vector<Value> earlier = draft.candidates();
  std::erase_if(earlier, [&](const Value& value) {
    return value.rank() < min_rank || value.rank() > max_rank;
  });
  if (!draft.program().steps.empty() && !earlier.empty() && random.chance(0.95)) {
    return subject_.emplace(random.chance(0.75) ? earlier.back() : random.pick(earlier));
  }
  const Shape shape = draft.shape(min_rank, max_rank);
  // An operator with a mask of its own is given one there.
  const bool has_mask = std::ranges::count(op_.parameters, Role::mask, &Parameter::role) > 0;
  return subject_.emplace(has_mask ? draft.fresh(draft.dtype, shape, op_.domain)
                                   : draft.scores(draft.dtype, shape, op_.domain));
}

Value Sketch::companion(const Shape& shape, bool may_mix) {
  const Value& beside = subject();
  const DType dtype =
      may_mix && draft.swarm.mixed_dtypes ? random.pick(draft.scope.dtypes) : beside.dtype;
  std::vector<Value> earlier = draft.candidates();
  std::erase_if(earlier,
                [&](const Value& value) { return value.shape != shape || value.dtype != dtype; });
  if (!earlier.empty() && random.chance(earlier.size() > 1 ? 0.4 : 0.08))
    return random.pick(earlier);
  return draft.fresh(dtype, shape, Domain::everywhere, &beside);
}

Shape Sketch::broadcasting_shape() {
  const Shape& shape = subject().shape;
  if (!draft.swarm.broadcasting || random.chance(0.2)) return shape;
  return draw_narrower_shape(random, draw_wider_shape(random, draft.swarm, shape));
}

std::int64_t Sketch::spelled(std::int64_t axis, std::int64_t rank) {
  return random.chance(0.3) ? axis - std::max<std::int64_t>(rank, 1) : axis;
}

std::int64_t Sketch::any_axis() {
  const Shape& shape = subject().shape;
  if (shape.empty()) return 0;
  const bool favours_longest =
      draft.swarm.scale == Scale::row || (draft.swarm.scale != Scale::tiny && random.chance(0.6));
  return favours_longest ? std::ranges::max_element(shape) - shape.begin()
                         : random.between(0, std::ssize(shape) - 1);
}

Number Sketch::number() {
  const Value& beside = subject();
  if (draft.swarm.ties && last_number_ && random.chance(0.5)) return *last_number_;
  const std::vector<Number> earlier =
      draft.swarm.ties ? draft.literal(beside.name).values() : std::vector<Number>{};
  if (!earlier.empty() && random.chance(0.6)) return last_number_.emplace(random.pick(earlier));
  const DType dtype = number_dtype(random, draft.swarm, beside.dtype);
  // Libraries have shortcuts for these, as exponents, factors and weights.
  if (is_floating(dtype) && random.chance(0.3))
    return last_number_.emplace(random.pick({0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 3.0}));
  return last_number_.emplace(
      draw_values(random, draft.swarm, dtype, 1, Domain::everywhere).front());
}

bool Sketch::varies(std::string_view parameter, double probability) {
  const oracles::Restriction& restriction = restriction_in(draft.scope, op_);
  const auto listed = restriction.options.find(parameter);
  return (listed == restriction.options.end() ? restriction.other_options
                                              : listed->second.empty()) &&
         random.chance(probability);
}

void Sketch::set(std::string_view parameter, Argument argument) {
  arguments_[op_.position_of(parameter).value()] = std::move(argument);
}

const Argument& Sketch::argument(std::string_view parameter) {
  const std::size_t position = op_.position_of(parameter).value();
  if (!arguments_[position]) arguments_[position] = draw(op_.parameters[position]);
  return *arguments_[position];
}

Step Sketch::finish() {
  Step step{.op = &op_};
  for (const Parameter& parameter : op_.parameters)
    step.arguments.push_back(argument(parameter.name));
  return step;
}

Argument Sketch::draw_tensor(const Parameter& parameter) {
  if (&parameter == &*std::ranges::find_if(op_.parameters, takes_a_tensor)) return subject();
  if (parameter.takes == Takes::operand && random.chance(parameter.fallback ? 0.5 : 0.2))
    return {number()};
  return companion(broadcasting_shape(), true);
}

Argument Sketch::draw_dims() {
  const std::int64_t rank = subject().rank();
  Shape axes(std::max<std::int64_t>(rank, 1));
  std::iota(axes.begin(), axes.end(), 0);
  random.shuffle(axes);
  axes.resize(random.between(1, std::ssize(axes)));
  if (random.chance(0.5)) axes = {any_axis()};
  if (draft.swarm.extreme_arguments && random.chance(0.1)) axes.clear();
  for (std::int64_t& axis : axes) axis = spelled(axis, rank);
  return Argument::integers(axes);
}

std::int64_t Sketch::extreme_integer() {
  return random.pick<std::int64_t>({INT64_MAX, INT64_MAX - 1, INT64_MIN, INT64_MIN + 1, INT32_MAX,
                                    INT32_MIN, std::int64_t{1} << 32, 100, -100});
}

Argument Sketch::scalar() { return random.chance(0.5) ? Argument{number()} : companion({}, true); }

Argument Sketch::draw(const Parameter& parameter) {
  const oracles::Restriction& restriction = restriction_in(draft.scope, op_);
  const auto listed = restriction.options.find(parameter.name);
  if (listed == restriction.options.end()) {
    if (!restriction.other_options && oracles::is_option(parameter)) return *parameter.fallback;
  } else if (!listed->second.empty()) {
    return random.pick(listed->second);
  }
  const double keeps_default = parameter.takes == Takes::dtype    ? 0.85
                               : parameter.takes == Takes::number ? 0.6
                                                                  : 0.3;
  if (parameter.fallback && random.chance(keeps_default)) return *parameter.fallback;
  switch (parameter.takes) {
    case Takes::tensor:
    case Takes::operand: return draw_tensor(parameter);
    case Takes::mask: return draft.fresh(DType::boolean, broadcasting_shape());
    case Takes::number: return {number()};
    case Takes::integer:
      return Argument::integer(is_extreme() ? extreme_integer() : random.between(-3, 3));
    case Takes::dim: return Argument::integer(spelled(any_axis(), subject().rank()));
    case Takes::dims: return draw_dims();
    case Takes::flag: return {Number{random.chance(0.5)}};
    case Takes::dtype: {
      const std::vector<DType>& narrow = draft.scope.storage_dtypes;
      const bool is_narrow = op_.takes_storage_dtypes() && !narrow.empty() && random.chance(0.2);
      return {random.pick(is_narrow ? narrow : draft.scope.dtypes)};
    }
    case Takes::choice: return {std::string(random.pick(parameter.choices))};
    default:
      throw std::logic_error(std::string(op_.name) + " needs a recipe for " +
                             std::string(parameter.name));
  }
}

}  // namespace assay::properties

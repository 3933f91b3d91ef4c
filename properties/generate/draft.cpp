#include "assay/properties/generate/draft.hpp"

#include <algorithm>

#include "assay/core/storages.hpp"
#include "assay/oracles/judging/kept_truth.hpp"
#include "assay/oracles/judging/restrictions.hpp"
#include "assay/oracles/judging/tiles.hpp"
#include "assay/oracles/judging/writes.hpp"
#include "assay/properties/generate/shapes.hpp"
#include "assay/properties/generate/values.hpp"

namespace assay::properties {

const oracles::Restriction& restriction_in(const Scope& scope, const Signature& op) {
  static const oracles::Restriction none;
  return scope.declaration ? oracles::restriction_of(*scope.declaration, op) : none;
}

Conventions Draft::conventions() const {
  return {.numpy_promotion = scope.declaration && scope.declaration->conventions.numpy_promotion};
}

bool Draft::is_last_step_declared() const {
  return !scope.declaration ||
         oracles::undeclared(*scope.declaration, program_, program_.steps.size() - 1,
                             reference::lookup_in(values_))
             .empty();
}

std::string Draft::new_name(const std::string& stem) const {
  std::string name = stem;
  for (int number = 2; values_.contains(name); ++number) name = stem + std::to_string(number);
  return name;
}

Value Draft::input(DType of, const Shape& shape, std::span<const Number> values,
                   const std::string& stem) {
  Layout layout = Layout::dense(shape);
  const bool is_direction = stem == "g" || stem == "t";
  if (swarm.layouts &&
      (swarm.dense_operands ? is_direction : random.chance(swarm.permutations ? 0.55 : 0.7)))
    layout = (swarm.permutations ? draw_permuted_layout : draw_layout)(random, shape);
  const Input& made =
      program_.inputs.emplace_back(Input{new_name(stem), Literal::of(of, shape, values, layout)});
  values_.emplace(made.name, made.literal);
  return value(made.name);
}

Value Draft::fresh(DType of, const Shape& shape, Domain domain, const Value* beside) {
  const std::vector<Number> earlier =
      beside != nullptr && swarm.ties ? literal(beside->name).values() : std::vector<Number>{};
  Swarm own = swarm;
  if (swarm.is_obvious_once && !program_.inputs.empty()) own.obvious = Obvious::none;
  return input(of, shape, draw_values(random, own, of, element_count(shape), domain, earlier));
}

Value Draft::scores(DType of, const Shape& shape, Domain domain) {
  std::vector<Number> values = draw_values(random, swarm, of, element_count(shape), domain);
  return input(of, shape, swarm.masks ? with_masks(random, std::move(values), of) : values);
}

Value Draft::sharing(const Value& other, const Shape& shape, const Layout& layout) {
  const std::vector<Number> values =
      draw_values(random, swarm, other.dtype, element_count(shape), Domain::everywhere);
  const std::string name = new_name("x");
  program_.inputs.push_back({name, Literal::of(other.dtype, shape, values, layout), false,
                             program_.find_input(other.name)->owner()});
  settle(program_.inputs);
  for (const Input& each : program_.inputs) values_[each.name] = each.literal;
  keep_inputs();
  return value(name);
}

Value Draft::direction(const Value& like, const std::string& stem) {
  std::vector<Number> values = draw_direction(random, swarm, like.dtype, element_count(like.shape));
  const auto factors_it = [&](const Step& step) {
    return (step.op->name == "cholesky" || step.op->name == "eigh") &&
           step.operands().front() == like.name;
  };
  if (stem == "t" && std::ranges::any_of(program_.steps, factors_it))
    values = hermitian(std::move(values), like.shape.back());
  return input(like.dtype, like.shape, values, stem);
}

Shape Draft::shape(std::int64_t min_rank, std::int64_t max_rank) {
  return draw_shape(random, swarm, min_rank, max_rank, scope.max_elements);
}

std::vector<Value> Draft::candidates() const {
  std::vector<Value> found;
  const auto consider = [&](const std::string& name) {
    if (std::ranges::count(scope.dtypes, literal(name).dtype) > 0 &&
        !oracles::is_written(program_, name))
      found.push_back(value(name));
  };
  for (const Input& made : program_.inputs) consider(made.name);
  for (const Step& step : program_.steps) std::ranges::for_each(step.results, consider);
  return found;
}

std::optional<Shape> Draft::shape_of(Step step) const {
  const std::optional<Value> result = result_of(std::move(step));
  return result ? std::optional(result->shape) : std::nullopt;
}

std::optional<Value> Draft::put(std::string_view op, std::vector<Argument> arguments) {
  Step step{.arguments = std::move(arguments), .is_in_place = op.ends_with('_')};
  step.op = find_signature(op.substr(0, op.size() - (step.is_in_place ? 1 : 0)));
  if (is_closed_ ||
      (!uses_memory(Step{.op = step.op}) && std::ranges::count(scope.operators, step.op) == 0))
    return std::nullopt;
  for (const Parameter& parameter : std::span(step.op->parameters).subspan(step.arguments.size()))
    step.arguments.push_back(parameter.fallback.value());
  return append(std::move(step), 1) ? std::optional(last()) : std::nullopt;
}

std::optional<Value> Draft::result_of(Step step) const {
  step.results = {""};
  try {
    const reference::Truth truth =
        reference::evaluate({.steps = {std::move(step)}}, 0, reference::lookup_in(values_));
    return Value{"", truth.front().dtype, truth.front().shape};
  } catch (const reference::Invalid&) {
    return std::nullopt;
  } catch (const reference::Unspecified&) {
    return std::nullopt;
  }
}

bool Draft::append(Step step, std::size_t results, const std::string& stem) {
  const auto fits = [&](const auto& entry) { return entry.second.size() <= scope.max_elements; };
  Step& added = program_.steps.emplace_back(std::move(step));
  for (std::size_t i = 0; i < results; ++i) {
    added.results.push_back(new_name(stem));
    // It holds the name, and claims no indices.
    values_[added.results.back()] = {DType::boolean, {0}, {{1}}};
  }
  bool valid = true, is_gap = false;
  try {
    if (const auto tiling = oracles::Tiling::of(program_, program_.steps.size() - 1,
                                                reference::lookup_in(values_))) {
      const reference::Truth types = tiling->result_types(conventions());
      valid = std::ranges::all_of(
          types, [&](const auto& y) { return element_count(y.shape) <= scope.max_elements; });
      is_gap = true;
      for (const std::string& name : added.results) values_.erase(name);
    } else {
      oracles::KeptTruth kept(program_, program_.steps.size() - 1, values_, conventions());
      for (std::size_t i = 0; i < results; ++i)
        values_[added.results[i]] = kept.truth()[i].nearest();
      if (scope.foresight && !added.is_derivative() && !uses_memory(program_))
        scope.foresight->keep(added, std::move(kept));
    }
  } catch (const reference::Invalid&) {
    valid = false;
  } catch (const reference::Undefined&) {
    valid = false;
  } catch (const reference::NotModelled&) {
    valid = is_gap =
        scope.has_gaps && random.chance(swarm.empty_axes || swarm.empty_batch ? 0.7 : 0.15);
    for (const std::string& name : added.results) values_.erase(name);
  }
  if (valid && std::ranges::all_of(values_, fits) && is_last_step_declared() &&
      !oracles::meets_a_write(program_, added)) {
    is_closed_ = is_gap;
    program_.outputs = added.results;
    settled_inputs_ = program_.inputs.size();
    return true;
  }
  for (const std::string& name : added.results) values_.erase(name);
  program_.steps.pop_back();
  for (; program_.inputs.size() > settled_inputs_; program_.inputs.pop_back())
    values_.erase(program_.inputs.back().name);
  return false;
}

bool Draft::append_derivative(Step step, const std::vector<Value>& like, const std::string& stem) {
  for (const Value& each : like) {
    step.results.push_back(new_name(stem + each.name));
    const std::vector<Number> zeros(element_count(each.shape));
    values_.emplace(step.results.back(), Literal::of(each.dtype, each.shape, zeros));
  }
  program_.outputs = step.results;
  program_.steps.push_back(std::move(step));
  settled_inputs_ = program_.inputs.size();
  return is_last_step_declared();
}

}  // namespace assay::properties

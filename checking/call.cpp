#include "assay/checking/call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

/// In elements. It keeps the alignment of a fresh allocation.
constexpr std::int64_t margin = 64;

std::int64_t row_length(const Array& array) {
  return (array.shape.empty() ? 1 : array.shape.back()) * array.type->parts();
}

/// With the values that an overlapping layout can hold: its first stretch, over and over.
Array repeated(SharedMemory& memory, const Array& array, const std::string* layout) {
  if (layout == nullptr || !properties::overlaps(*layout) || array.count() == 0) return array;
  const std::size_t bytes = properties::layout_of_kind(*layout, array.shape).extent(array.shape) *
                            array.type->bytes * array.type->parts();
  const Array result = memory.allocate(*array.type, array.shape);
  for (std::size_t start = 0; start < array.bytes(); start += bytes)
    std::memcpy(result.data + start, array.data, bytes);
  return result;
}

bool is_constant(const Array& array) {
  const std::vector<double> some = array.some_numbers(1024);
  return std::ranges::count(some, some.front()) == std::ssize(some);
}

/// A buffer with values of its own is a table or has been trained, and so is a lone parameter.
Names kinds_for(const Argument& argument, const Trial& trial) {
  if (!argument.can_vary()) return {};
  if (argument.is_given())
    return trial.values.contains(argument.name) ? trial.values.at(argument.name) : Names{};
  const bool is_redrawn =
      trial.has_values(parameters_name, properties::redrawn_kind) &&
      (argument.role == Argument::Role::parameter || is_constant(argument.values));
  return is_redrawn ? Names{std::string(properties::redrawn_kind)} : Names{};
}

/// NaN shows any read but a maximum's, and a finite number any write. Integers may be indices, so
/// they stay in their own range.
double poison_for(const Array& array, bool is_finite) {
  if (!array.type->is_inexact()) return std::ranges::max(array.some_numbers(1024));
  return is_finite ? 0.777 * std::min(array.type->format.largest(), 1e30) : NAN;
}

/// With no layout it keeps its strides, and starts its storage.
Placed placed(const Array& array, const std::string* kind, const Shape& strides, bool is_finite) {
  if (array.count() == 0) return {array};
  Layout layout = strides.empty() ? Layout::dense(array.shape) : Layout{strides};
  if (kind != nullptr) {
    layout = properties::layout_of_kind(*kind, array.shape);
    layout.offset += margin;
  }
  const std::int64_t row = layout.strides.empty() ? 0 : std::ranges::max(layout.strides);
  return {array, layout,
          layout.extent(array.shape) + margin + std::min<std::int64_t>(2 * row, 1 << 14),
          poison_for(array, is_finite)};
}

void vary_arguments(Call& call, SharedMemory& memory) {
  for (Argument& each : call.arguments) {
    double& growth = call.growths.emplace_back(1);
    if (const Names kinds = kinds_for(each, call.trial); !kinds.empty()) {
      Random random = random_for(call.trial.seed, each.name);
      std::vector<double> values = each.values.numbers();
      growth = properties::vary(values, row_length(each.values), kinds, random);
      each.values = memory.allocate(*each.values.type, each.values.shape);
      each.values.write(0, values);
      // Elements that shared a place may differ now.
      if (!each.strides.empty() &&
          Layout{each.strides}.extent(each.values.shape) < element_count(each.values.shape))
        each.strides.clear();
      if (std::ranges::count(each.strides, 0) > 0) each.strides.clear();
    }
    if (each.is_given())
      each.values = repeated(memory, each.values, call.trial.layout_of(each.name));
  }
}

}  // namespace

Call Call::of(const Problem& problem, const Trial& trial, Slot slot) {
  Call call{trial, slot, problem.arguments(trial.sizes, trial.seed, slot)};
  vary_arguments(call, *problem.memory);
  return call;
}

Call Call::other(const Problem& problem, Slot other_slot) const {
  Trial plain{trial.seed + (other_slot == Slot::earlier ? 1 : 2),
              trial.mode,
              trial.sizes,
              {},
              trial.layouts};
  for (const auto& [name, size] : other_slot == Slot::earlier ? *trial.earlier : Sizes{})
    plain.sizes = plain.sizes.with(name, size);
  for (const Argument& each : arguments) {
    if (problem.is_example && each.is_given()) plain.values[each.name] = {"shuffled"};
  }
  return of(problem, plain, other_slot);
}

Places Call::wrt() const {
  Places places;
  for (std::size_t i = 0; i < arguments.size() && trial.mode != "value"; ++i) {
    if (arguments[i].has_derivative) places.push_back(i);
  }
  return places;
}

Array Call::direction(SharedMemory& memory, std::size_t number, const Encoding& type,
                      const Shape& shape) const {
  Random random = random_for(trial.seed, fmt::format("{} {}", cotangents_name, number));
  const Array array = memory.allocate(type, shape);
  const bool is_varied = trial.values.contains(cotangents_name);
  std::vector<double> values(is_varied ? array.count() : oracles::stretch);
  for (std::size_t first = 0; first < array.count(); first += values.size()) {
    const std::span part(values.data(), std::min(values.size(), array.count() - first));
    properties::fill_normal(part, random);
    if (is_varied)
      properties::vary(part, row_length(array), trial.values.at(cotangents_name), random);
    array.write(first, part);
  }
  return repeated(memory, array, trial.layout_of(cotangents_name));
}

Request Call::dense_request(const Directions& directions) const {
  Request request{
      .slot = slot, .made = slot, .mode = trial.mode, .wrt = wrt(), .directions = directions};
  for (const Argument& each : arguments) request.inputs.push_back({each.values});
  return request;
}

/// What may be written gets a poison in which any write shows.
Request Call::laid_out_request(const Problem& problem, const Directions& directions) const {
  Request request = dense_request(directions);
  request.fresh_memory = NAN;
  if (!problem.facts.has_strides) return request;
  const bool is_finite = trial.seed % 4 == 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& each = arguments[i];
    request.inputs[i] = placed(each.values, each.is_given() ? trial.layout_of(each.name) : nullptr,
                               each.strides, is_finite || each.may_be_written);
  }
  request.directions = mapped(directions, [&](const Array& array) {
    return placed(array, trial.layout_of(cotangents_name), {}, is_finite);
  });
  return request;
}

Directions mapped(Directions directions, const std::function<Placed(const Array&)>& change) {
  for (std::optional<Placed>& each : directions.cotangents) {
    if (each) each = change(each->values);
  }
  for (Placed& each : directions.tangents) each = change(each.values);
  return directions;
}

}  // namespace assay::checking

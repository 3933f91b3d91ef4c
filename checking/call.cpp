#include "assay/checking/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/checking/values.hpp"
#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

/// In elements. It keeps the alignment of a fresh allocation.
constexpr std::int64_t margin = 64;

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
  // An offset that wraps lands before the tensor, in memory that is reserved too.
  if (kind != nullptr && *kind == properties::far_layout &&
      layout.strides != Layout::dense(array.shape).strides) {
    layout.offset += std::int64_t{1} << 31;
    return {array, layout, layout.extent(array.shape) + margin};
  }
  const std::int64_t row = layout.strides.empty() ? 0 : std::ranges::max(layout.strides);
  return {array, layout,
          layout.extent(array.shape) + margin + std::min<std::int64_t>(2 * row, 1 << 14),
          poison_for(array, is_finite)};
}

}  // namespace

Call Call::of(const Problem& problem, const Trial& trial, Slot slot) {
  Call call{problem.permitted(trial), slot, problem.arguments(trial.sizes, trial.seed, slot)};
  vary_arguments(problem, call);
  return call;
}

Call Call::other(const Problem& problem, Slot other_slot) const {
  Trial plain{trial.seed + (other_slot == Slot::earlier ? 1 : 2),
              trial.mode,
              trial.sizes,
              {},
              trial.layouts};
  std::tie(plain.frozen, plain.left_out, plain.no_grad) =
      std::tie(trial.frozen, trial.left_out, trial.no_grad);
  for (const auto& [name, size] : other_slot == Slot::earlier ? *trial.earlier : Sizes{})
    plain.sizes = plain.sizes.with(name, size);
  for (const Argument& each : arguments) {
    if (problem.is_example && each.is_given() && each.can_vary())
      plain.values[each.name] = {"shuffled"};
  }
  return of(problem, plain, other_slot);
}

Places Call::wrt() const {
  Places places;
  for (std::size_t i = 0; i < arguments.size() && trial.mode != "value"; ++i) {
    if (arguments[i].has_derivative && !arguments[i].is_left_to_its_layer &&
        !trial.left_out.contains(arguments[i].name))
      places.push_back(i);
  }
  return places;
}

bool Call::is_frozen(std::size_t place) const {
  const Argument& argument = arguments.at(place);
  return trial.mode == "vjp" && (trial.frozen.contains(argument.name) ||
                                 (!argument.is_given() && trial.frozen.contains(parameters_name)));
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
  for (const Argument& each : arguments) {
    if (trial.left_out.contains(each.name)) request.left_out.push_back(request.inputs.size());
    request.inputs.push_back({each.values});
  }
  return request;
}

/// What may be written gets a poison in which any write shows.
Request Call::laid_out_request(const Problem& problem, const Directions& directions) const {
  Request request = dense_request(directions);
  request.fresh_memory = NAN;
  std::erase_if(request.wrt, [&](std::size_t place) { return is_frozen(place); });
  request.is_without_grad = trial.no_grad && trial.mode == "value";
  for (std::size_t i = 0; i < arguments.size() && request.is_without_grad; ++i) {
    if (arguments[i].has_derivative) request.wrt.push_back(i);
  }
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

#include "assay/checking/values.hpp"

#include <algorithm>
#include <cstring>

#include "assay/checking/integers.hpp"
#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

bool is_constant(const Array& array) {
  const std::vector<double> some = array.some_numbers(1024);
  return std::ranges::count(some, some.front()) == std::ssize(some);
}

/// A buffer with values of its own is a table or has been trained, and so is a lone parameter.
Names kinds_for(const Argument& argument, const Trial& trial) {
  if (argument.is_kept || argument.values.count() == 0) return {};
  if (argument.is_given())
    return trial.values.contains(argument.name) ? trial.values.at(argument.name) : Names{};
  const bool is_redrawn =
      argument.can_vary() && trial.has_values(parameters_name, properties::redrawn_kind) &&
      (argument.role == Argument::Role::parameter || is_constant(argument.values));
  return is_redrawn ? Names{std::string(properties::redrawn_kind)} : Names{};
}

/// Elements that shared a place may differ now.
void replace_values(Argument& argument, const Array& values) {
  argument.values = values;
  if (!argument.strides.empty() &&
      (Layout{argument.strides}.extent(values.shape) < element_count(values.shape) ||
       std::ranges::count(argument.strides, 0) > 0))
    argument.strides.clear();
}

void replace_values(SharedMemory& memory, Argument& argument, std::span<const double> values) {
  replace_values(argument, memory.allocate(*argument.values.type, argument.values.shape));
  argument.values.write(0, values);
}

/// Returns the factor by which its size has grown.
double vary_floats(SharedMemory& memory, const Call& call, Argument& x, const Names& kinds) {
  Random random = random_for(call.trial.seed, x.name);
  std::vector<double> values = x.values.numbers();
  const std::size_t length = row_length(x.values);
  const bool is_distribution = x.domain.kind == Domain::Kind::distribution ||
                               x.domain.kind == Domain::Kind::log_distribution;
  x.domain.open(values);
  double growth = properties::vary(values, static_cast<std::int64_t>(length), kinds, random);
  const Argument* labels = labels_of(x, call.arguments);
  for (const std::string& kind : kinds) {
    const bool is_mask = properties::family_of(kind) == "masked" && x.takes_non_finite();
    if (!is_mask && kind != properties::confident_kind) continue;
    const std::vector<std::int64_t> named =
        labels != nullptr ? labels->values.integers() : std::vector<std::int64_t>{};
    is_mask
        ? properties::mask(values, length, kind, -x.values.type->format.largest(), named, random)
        : properties::make_confident(values, length, named, random);
  }
  if (x.domain.kind > Domain::Kind::finite) {
    x.domain.confine(values, length, *x.values.type);
    if (is_distribution || x.domain.kind == Domain::Kind::between)
      growth = oracles::size_of(values) /
               std::max(oracles::size_of(x.values.some_numbers(1024)), 1e-300);
  }
  replace_values(memory, x, values);
  return growth;
}

}  // namespace

std::int64_t row_length(const Array& array) {
  return (array.shape.empty() ? 1 : array.shape.back()) * array.type->parts();
}

Array repeated(SharedMemory& memory, const Array& array, const std::string* layout) {
  if (layout == nullptr || !properties::overlaps(*layout) || array.count() == 0) return array;
  const std::size_t bytes = properties::layout_of_kind(*layout, array.shape).extent(array.shape) *
                            array.type->bytes * array.type->parts();
  const Array result = memory.allocate(*array.type, array.shape);
  for (std::size_t start = 0; start < array.bytes(); start += bytes)
    std::memcpy(result.data + start, array.data, bytes);
  return result;
}

/// Integers come first, since floats may be drawn to suit them.
void vary_arguments(const Problem& problem, Call& call) {
  SharedMemory& memory = *problem.memory;
  for (Argument& each : call.arguments) {
    if (each.values.type->category != Category::integer) continue;
    const Names kinds = kinds_for(each, call.trial);
    const auto rule = problem.integers.find(each.name);
    const bool is_varied = !kinds.empty() && rule != problem.integers.end();
    if (!is_varied && (each.domain.kind == Domain::Kind::any || each.is_kept)) continue;
    std::vector<double> values =
        is_varied ? varied_integers(each, rule->second, kinds.front(), call.trial.seed)
                  : each.values.numbers();
    each.domain.confine(values, row_length(each.values), *each.values.type);
    replace_values(memory, each, values);
  }
  for (Argument& each : call.arguments) {
    double& growth = call.growths.emplace_back(1);
    const Names kinds = kinds_for(each, call.trial);
    const bool has_a_word =
        each.domain.kind > Domain::Kind::finite && each.domain.kind != Domain::Kind::function;
    if (each.can_vary() && (!kinds.empty() || (has_a_word && !each.domain.holds(each.values))))
      growth = vary_floats(memory, call, each, kinds);
    if (each.domain.kind == Domain::Kind::function && !each.is_kept)
      replace_values(each, problem.confine(each.domain_root, each.values));
    if (each.is_given())
      each.values = repeated(memory, each.values, call.trial.layout_of(each.name));
  }
}

}  // namespace assay::checking

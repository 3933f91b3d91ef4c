#include "assay/checking/ignored.hpp"

#include <algorithm>

#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

using Mask = std::vector<bool>;

/// Those with no gradient. Where there is none to ask, the last slice along each axis.
std::vector<Mask> candidates(const Problem& problem, Reference& reference, Call call,
                             std::size_t place) {
  const Array x = call.arguments[place].values;
  std::vector<Mask> masks;
  if (problem.facts.has_derivatives && !problem.facts.has_own_backward) {
    call.trial.mode = "vjp";
    for (Argument& each : call.arguments) each.has_derivative = &each == &call.arguments[place];
    const SharedMemory::Scope scope(*problem.memory);
    for (const Result& result : reference.results_of(call)) {
      if (result.key.kind != Key::Kind::gradient) continue;
      Mask& mask = masks.emplace_back();
      for (const double slope : result.values.numbers()) mask.push_back(slope == 0);
    }
    return masks;
  }
  std::size_t inner = x.count();
  for (const std::size_t size : x.shape) {
    inner /= size;
    Mask& mask = masks.emplace_back();
    for (std::size_t k = 0; k < x.count(); ++k) mask.push_back(k / inner % size == size - 1);
  }
  return masks;
}

Call filled(SharedMemory& memory, Call call, std::size_t place, const Mask& mask, double value) {
  Array& x = call.arguments[place].values;
  std::vector<double> values = x.numbers();
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = mask[k] ? value : values[k];
  x = memory.allocate(*x.type, x.shape);
  x.write(0, values);
  return call;
}

/// No result changes, whether they are NaN, huge or hugely negative.
bool is_ignored(SharedMemory& memory, Reference& reference, const Call& call, std::size_t place,
                const Mask& mask) {
  const SharedMemory::Scope scope(memory);
  const std::vector<Result> before = reference.results_of(call);
  const auto numbers = [](const Result& result) { return result.values.numbers(); };
  return std::ranges::all_of(std::array<double, 3>{NAN, 1e30, -1e30}, [&](double value) {
    return std::ranges::equal(before,
                              reference.results_of(filled(memory, call, place, mask, value)), {},
                              numbers, numbers);
  });
}

}  // namespace

void put_nan_where_ignored(const Problem& problem, Reference& reference, Call& call) {
  for (std::size_t place = 0; place < call.arguments.size(); ++place) {
    const Argument& each = call.arguments[place];
    const std::string* layout = call.trial.layout_of(each.name);
    if (!call.trial.has_values(each.name, properties::ignored_kind) || !each.can_vary() ||
        each.values.type->parts() == 2 || each.values.type->bytes == 1 ||
        (layout != nullptr && properties::overlaps(*layout)))
      continue;
    // What a derivative of the reference reads, the kernel may read in any mode.
    Call derived = call;
    if (call.trial.mode == "value" &&
        std::ranges::any_of(call.arguments, &Argument::has_derivative))
      derived.trial.mode = problem.options.modes.front();
    try {
      for (const Mask& mask : candidates(problem, reference, call, place)) {
        if (std::ranges::count(mask, true) == 0 ||
            !is_ignored(*problem.memory, reference, derived, place, mask))
          continue;
        call = filled(*problem.memory, call, place, mask, NAN);
        break;
      }
    } catch (const ReferenceFailed&) {
      // What the reference refuses is not proved.
      continue;
    }
  }
}

}  // namespace assay::checking

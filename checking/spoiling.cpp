#include "assay/checking/spoiling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

using Flags = std::vector<bool>;
using Numbers = std::vector<double>;

Call with_number(SharedMemory& memory, Call call, std::size_t place, std::size_t part,
                 double number) {
  Array& x = call.arguments[place].values;
  const Array copy = memory.allocate(*x.type, x.shape);
  std::memcpy(copy.data, x.data, x.bytes());
  copy.write(part, std::span(&number, 1));
  x = copy;
  return call;
}

/// For each axis, the one index that the flagged parts have: -1 if there are none, and -2 if
/// several.
Shape indices_of(const Flags& flags, const Shape& shape) {
  Shape found(shape.size(), -1);
  for (std::size_t part = 0; part < flags.size(); ++part) {
    auto rest = static_cast<std::int64_t>(part);
    for (std::size_t axis = shape.size(); flags[part] && axis-- > 0; rest /= shape[axis])
      found[axis] =
          found[axis] == -1 || found[axis] == rest % shape[axis] ? rest % shape[axis] : -2;
  }
  return found;
}

/// Where each result differs from the clean one. NaN always does.
struct Probe {
  std::vector<Flags> changed, non_finite;
  std::vector<Numbers> values;
};

Probe probe(SharedMemory& memory, Reference& reference, const Call& call,
            const Expectation& clean) {
  const SharedMemory::Scope scope(memory);
  const std::vector<Result> results = reference.results_of(call);
  Probe found;
  for (const Expected& each : clean.results) {
    const auto result = std::ranges::find(results, each.result.key, &Result::key);
    const Numbers before = each.result.values.numbers();
    Flags &changed = found.changed.emplace_back(before.size(), true),
          &non_finite = found.non_finite.emplace_back(before.size());
    if (result == results.end() || result->values.shape != each.truth.shape)
      throw Undecided("a NaN changes the shape of a result");
    const Numbers& after = found.values.emplace_back(result->values.numbers());
    for (std::size_t i = 0; i < before.size(); ++i) {
      changed[i] = after[i] != before[i];
      non_finite[i] = !std::isfinite(after[i]) && std::isfinite(before[i]);
    }
  }
  return found;
}

}  // namespace

/// An axis keeps rows apart if a NaN stays at one of its indices, wherever it is put. That is not
/// so along time in a scan, where a right kernel may multiply a later NaN by zero. A NaN is let
/// through only where a number in its place counts too, and is not multiplied by zero.
std::optional<Spoiling> Spoiling::of(const Problem& problem, Reference& reference, const Call& call,
                                     const Expectation& clean) {
  SharedMemory& memory = *problem.memory;
  // Operands of 8 bits or fewer are divided by a scale that many rows share.
  const bool shares_a_scale =
      !std::set<std::string>{"", "tf32", "bf16", "f16"}.contains(problem.options.precision);
  for (std::size_t place = 0; place < call.arguments.size(); ++place) {
    const Argument& x = call.arguments[place];
    const auto kind = std::ranges::find_if(properties::spoiling_kinds, [&](const auto& each) {
      return call.trial.has_values(x.name, each.first);
    });
    if (kind == properties::spoiling_kinds.end() || !x.takes_non_finite() || !clean.is_native)
      continue;
    const std::size_t count = x.values.count(),
                      part = random_for(call.trial.seed, "spoiled").below(count);
    const auto tried = [&](std::size_t where, double number) {
      const SharedMemory::Scope scope(memory);
      return probe(memory, reference, with_number(memory, call, place, where, number), clean);
    };
    const double far = 8 * oracles::size_of(x.values.some_numbers(1024)) + 1;
    // An infinity is let through only where the result has no limit on that side.
    const double near = kind->second < 0 ? -far : far;
    const Probe own = tried(part, kind->second), first = tried(part, near),
                second = tried(part, std::isnan(kind->second) ? -far : 2 * near);
    const std::array ends{tried(0, NAN), tried(count - 1, NAN), tried(part, NAN)};
    Spoiling spoiling;
    spoiling.call_ = with_number(memory, call, place, part, kind->second);
    spoiling.culprit_ = fmt::format("the {} in {}{}", std::isnan(kind->second) ? "NaN" : "infinity",
                                    x.name, x.values.part_name(part));
    for (std::size_t r = 0; r < clean.results.size(); ++r) {
      const Array& truth = clean.results[r].truth;
      const Shape shape = truth.part_shape();
      Shape row = indices_of(own.changed[r], shape);
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const bool is_along_a_row =
            axis + 1 >= std::max(truth.shape.size(), x.values.shape.size()) ||
            (axis + 1 == truth.shape.size() && shape.size() >= x.values.shape.size());
        const auto is_wide = [&](const Probe& each) {
          return indices_of(each.changed[r], shape)[axis] < 0;
        };
        if (is_along_a_row || shares_a_scale || std::ranges::any_of(ends, is_wide)) row[axis] = -2;
      }
      Reach& reach = spoiling.reaches_.emplace_back(Flags(truth.count(), true));
      for (std::size_t i = 0; i < truth.count(); ++i) {
        reach.must_show |=
            own.non_finite[r][i] && (first.values[r][i] != second.values[r][i] ||
                                     (std::isnan(kind->second) && first.changed[r][i]));
        auto rest = static_cast<std::int64_t>(i);
        for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
          reach.is_free[i] = reach.is_free[i] && (row[axis] < 0 || row[axis] == rest % shape[axis]);
      }
    }
    return spoiling;
  }
  return std::nullopt;
}

bool Spoiling::can_fail() const {
  return std::ranges::any_of(reaches_, [](const Reach& reach) {
    return reach.must_show || std::ranges::count(reach.is_free, false) > 0;
  });
}

void Spoiling::review(SharedMemory& memory, const Expectation& clean, Observation& seen) const {
  for (std::size_t r = 0; r < reaches_.size() && !seen.failure && !seen.raised; ++r) {
    const Expected& expected = clean.results[r];
    Numbers given = seen.results[r].numbers();
    if (reaches_[r].must_show &&
        std::ranges::all_of(given, [](double x) { return std::isfinite(x); })) {
      seen.failure = {Failure::Kind::vanished, expected.name,
                      fmt::format("{} vanishes: the reference lets it through, and the kernel "
                                  "gives only finite numbers",
                                  culprit_),
                      expected.result.key};
    }
    const Array right = memory.converted(expected.truth, *seen.results[r].type),
                mixed = memory.allocate(*right.type, right.shape);
    const std::size_t bytes = right.type->bytes;
    for (std::size_t i = 0; i < given.size(); ++i)
      std::memcpy(mixed.data + i * bytes,
                  (reaches_[r].is_free[i] ? right : seen.results[r]).data + i * bytes, bytes);
    seen.results[r] = mixed;
  }
}

Names maskable(const Problem& problem) {
  Names names;
  Reference reference(problem);
  for (const Argument& each : problem.plain) {
    if (!each.is_given() || !each.takes_non_finite() || each.values.count() < 2) continue;
    const SharedMemory::Scope scope(*problem.memory);
    Trial trial{.sizes = problem.usual_sizes(),
                .values = {{each.name, {properties::mask_kinds().front()}}}};
    try {
      const std::vector<Result> results =
          reference.results_of(Call::of(problem, trial, Slot::scratch));
      if (std::ranges::all_of(results, [](const Result& result) {
            return std::ranges::all_of(result.values.some_numbers(1 << 16),
                                       [](double x) { return std::isfinite(x); });
          }))
        names.push_back(each.name);
    } catch (const Undecided&) {
      // What the reference refuses is no mask.
      continue;
    }
  }
  return names;
}

}  // namespace assay::checking

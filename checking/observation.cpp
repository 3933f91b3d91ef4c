#include "assay/checking/observation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

namespace assay::checking {
namespace {

constexpr auto failure_names = std::to_array<std::string_view>(
    {"value", "type", "write", "stray write", "changed", "slope", "vanished", "bits", "batch",
     "bounds", "race", "overflow", "undefined", "error", "device", "signal", "hang"});

std::optional<Failure> wrong_outputs(const Expectation& expected,
                                     const std::vector<Result>& results) {
  Names given, right;
  for (const Result& each : results) {
    if (each.key.kind == Key::Kind::output) given.push_back(each.label);
  }
  for (const Expected& each : expected.results) {
    if (each.result.key.kind == Key::Kind::output) right.push_back(each.result.label);
  }
  // A tuple may stand for a dict.
  const auto agree = [](const std::string& a, const std::string& b) {
    return a == b || a.empty() || b.empty();
  };
  if (std::ranges::equal(given, right, agree)) return std::nullopt;
  return Failure{
      Failure::Kind::type,
      "the result",
      given.size() == right.size()
          ? fmt::format("it has the keys {}, and the reference has {}", fmt::join(given, ", "),
                        fmt::join(right, ", "))
          : fmt::format("it has {} outputs, and the reference has {}", given.size(), right.size()),
      {Key::Kind::output, SIZE_MAX}};
}

std::optional<Failure> wrong_type(const Problem& problem, const Expected& expected,
                                  const Result& given) {
  const Array right{expected.types.front(), expected.result.values.shape};
  // A gradient that the user's own function returns may be wider than its argument.
  const bool is_free = problem.facts.has_own_backward && given.key.kind == Key::Kind::gradient &&
                       given.values.type == &right.type->widened();
  if (given.values.shape == right.shape &&
      given.values.type->category == expected.truth.type->category &&
      (is_free || std::ranges::count(expected.types, given.values.type) > 0))
    return std::nullopt;
  return Failure{
      Failure::Kind::type, expected.name,
      fmt::format("it is {}, and should be {}", given.values.type_text(), right.type_text()),
      given.key};
}

std::optional<Failure> wrong_write(const Problem& problem, const Call& call,
                                   const Expectation& expected, const Write& write) {
  if (!write.number.empty()) {
    if (std::ranges::any_of(problem.options.mutates, [&](const std::string& root) {
          return lies_under(write.number, root);
        }))
      return std::nullopt;
    return Failure{Failure::Kind::type,
                   write.number,
                   "the kernel changes this number, and the reference does not",
                   {Key::Kind::output, SIZE_MAX}};
  }
  const bool is_argument = write.key.kind == Key::Kind::contents;
  const std::string name = is_argument                ? call.arguments.at(write.key.index).name
                           : call.trial.mode == "jvp" ? "the tangent"
                                                      : "the cotangent";
  if (write.is_outside)
    return Failure{Failure::Kind::stray_write, name, "the kernel writes outside " + name,
                   write.key};
  if (is_argument
          ? call.arguments[write.key.index].may_be_written || expected.find(write.key) != nullptr
          : problem.may_write_cotangents())
    return std::nullopt;
  Failure failure{Failure::Kind::write, name,
                  fmt::format("the kernel modifies {}{}", is_argument ? "its input " : "", name),
                  write.key};
  failure.declaration = {"mutates", is_argument ? name : cotangents_name};
  return failure;
}

/// If only the dtypes of outputs differ, the term that declares them.
std::optional<Term> dtypes_of(const Expectation& expected, const std::vector<Result>& results) {
  Names dtypes;
  for (const Result& each : results) {
    const Expected* right = expected.find(each.key);
    if (each.key.kind != Key::Kind::output) continue;
    if (right == nullptr || right->truth.shape != each.values.shape ||
        right->truth.type->category != each.values.type->category)
      return std::nullopt;
    dtypes.emplace_back(each.values.type->name);
  }
  if (dtypes.size() == 1 && !results.front().values.type->is_inexact()) return std::nullopt;
  return Term{"dtypes", "", fmt::format("{}", fmt::join(dtypes, ","))};
}

class Observer {
 public:
  Observer(const Problem& problem, const Call& call, const Expectation& expected)
      : problem_(problem), kernel_(*problem.kernel), call_(call), expected_(expected) {}

  /// Another call may come between a forward pass and its backward pass, too.
  Observation run(KernelCalls calls) {
    if (calls.earlier && !call_aside(*calls.earlier)) return seen_;
    Request first = calls.main;
    if (calls.later) first.directions.cotangents.clear();
    Reply reply = kernel_.call(first);
    if (calls.later && reply.is_waiting) {
      Request forward = *calls.later;
      forward.directions.cotangents.clear();
      if (!call_aside(forward)) return seen_;
      note_changes(kernel_.changed(), "a later call");
    }
    reply = resumed(kernel_, *problem_.memory, calls.main, reply);
    seen_.compilations += reply.compilations;
    seen_.notes = reply.notes;
    seen_.launches = reply.launches;
    if (reply.launches.hazard) {
      seen_.failure = failure_of(*reply.launches.hazard);
      return seen_;
    }
    seen_.raised = reply.raised;
    if (reply.raised) return seen_;
    for (const Write& write : reply.writes) note(wrong_write(problem_, call_, expected_, write));
    note_changes(reply.changed, "the backward pass");
    take_results(reply);
    if (calls.later && !seen_.failure && call_aside(*calls.later))
      note_changes(kernel_.changed(), "a later call");
    return seen_;
  }

 private:
  void note(std::optional<Failure> failure) {
    if (!seen_.failure) seen_.failure = std::move(failure);
  }

  void note_changes(const std::vector<Key>& keys, const std::string& culprit) {
    for (const Key& key : keys) {
      if (const Expected* result = expected_.find(key))
        note(Failure{Failure::Kind::changed, result->name, culprit + " changes it", key});
    }
  }

  /// What such a call raises is for a trial of its own, unless it ends the process.
  bool call_aside(const Request& request) {
    const Reply reply = kernel_.call(request);
    seen_.compilations += reply.compilations;
    if (reply.raised && reply.raised->kind >= Raised::Kind::device) seen_.raised = reply.raised;
    return !seen_.raised;
  }

  void take_results(const Reply& reply) {
    note(wrong_outputs(expected_, reply.results));
    for (const Expected& each : expected_.results) {
      const auto given = std::ranges::find(reply.results, each.result.key, &Result::key);
      if (given != reply.results.end()) {
        std::optional<Failure> failure = wrong_type(problem_, each, *given);
        if (failure && given->key.kind == Key::Kind::output)
          failure->declaration = dtypes_of(expected_, reply.results);
        note(failure);
        seen_.results.push_back(given->values);
      } else if (each.result.key.kind == Key::Kind::gradient &&
                 call_.is_frozen(each.result.key.index)) {
        seen_.results.push_back(problem_.memory->converted(each.truth, *each.types.front()));
      } else {
        note(Failure{Failure::Kind::type, each.name, "the kernel does not give it",
                     each.result.key});
      }
    }
  }

  const Problem& problem_;
  Callee& kernel_;
  const Call& call_;
  const Expectation& expected_;
  Observation seen_;
};

/// The first element that has a truth, and is not the same in both.
std::optional<std::pair<const Expected*, std::size_t>> first_difference(const Expectation& expected,
                                                                        const Observation& one,
                                                                        const Observation& other) {
  for (std::size_t r = 0; r < expected.results.size(); ++r) {
    if (one.results[r].has_same_bits(other.results[r])) continue;
    const std::vector<double> xs = one.results[r].numbers(), ys = other.results[r].numbers(),
                              truth = expected.results[r].truth.numbers();
    for (std::size_t i = 0; i < truth.size(); ++i) {
      if (xs[i] != ys[i] && !std::isnan(ys[i]) && !std::isnan(truth[i]))
        return std::pair(&expected.results[r], i);
    }
  }
  return std::nullopt;
}

/// Undefined values were stored as poison. They reach a result if that changes when they are
/// stored as numbers, and does not change from one such call to the next.
std::optional<Failure> undefined_result(const Expectation& expected, const Observation& poisoned,
                                        const std::function<Observation()>& with_numbers) {
  const auto is_whole = [](const Observation& each) { return !each.raised && !each.failure; };
  Failure failure = failure_of(*poisoned.launches.suspect);
  const Observation plain = with_numbers();
  if (!is_whole(plain)) return plain.failure;
  if (poisoned.raised) {
    failure.hints.push_back("with junk in its place, the kernel raised " + poisoned.raised->line);
    return failure;
  }
  const auto difference = first_difference(expected, poisoned, plain);
  if (!difference) return std::nullopt;
  const auto& [result, part] = *difference;
  const Observation again = with_numbers();
  if (!is_whole(again) || first_difference(expected, again, plain)) return std::nullopt;
  failure.hints.push_back("it reaches " + result->name + result->truth.part_name(part));
  if (failure.subject.empty()) failure.subject = result->name;
  return failure;
}

}  // namespace

std::string_view name(Failure::Kind kind) { return failure_names[static_cast<std::size_t>(kind)]; }

Failure failure_of(const Hazard& hazard) {
  const auto* const named = std::ranges::find(failure_names, hazard.kind);
  Failure failure{static_cast<Failure::Kind>(named - failure_names.begin()), hazard.subject,
                  hazard.reason};
  if (!failure.is_hazard()) throw std::runtime_error("Python names a hazard " + hazard.kind);
  std::tie(failure.hints, failure.sources) = std::tie(hazard.hints, hazard.sources);
  return failure;
}

/// The earlier call is made in the very memory that the main one will use, as a training loop does.
/// What is kept may be known to the kernel by its identity, so that is never overwritten.
KernelCalls KernelCalls::of(const Problem& problem, const Call& call, const Expectation& expected) {
  KernelCalls calls{call.laid_out_request(problem, expected.directions)};
  for (const Expected& each : expected.results) {
    if (each.result.key.kind == Key::Kind::contents)
      calls.main.contents.push_back(each.result.key.index);
  }
  const auto aside = [&](Slot slot) {
    Request request = call.other(problem, slot).laid_out_request(problem, expected.directions);
    request.is_silent = true;
    return request;
  };
  if (call.trial.later) calls.later = aside(Slot::later);
  if (!call.trial.earlier) return calls;
  calls.earlier = aside(Slot::earlier);
  for (std::size_t i = 0; i < std::min(call.arguments.size(), calls.earlier->inputs.size()); ++i) {
    const Placed &own = calls.main.inputs[i], &used = calls.earlier->inputs[i];
    if (call.arguments[i].is_given() && !call.arguments[i].is_kept && own.room > 0 &&
        own.room < std::int64_t{1} << 31 && own.values.type_text() == used.values.type_text() &&
        own.layout == used.layout)
      calls.main.reused.push_back(i);
  }
  return calls;
}

Observation observe(const Problem& problem, const Call& call, const Expectation& expected,
                    double fresh_memory, const Tuning& tuning) {
  KernelCalls calls = KernelCalls::of(problem, call, expected);
  calls.main.tuning = tuning;
  const auto run = [&](double fresh) {
    calls.main.fresh_memory = fresh;
    return Observer(problem, call, expected).run(calls);
  };
  Observation seen = run(fresh_memory);
  if (!seen.launches.suspect || seen.failure) return seen;
  seen.failure = undefined_result(expected, seen, [&] { return run(0.5); });
  if (seen.failure) seen.raised.reset();
  return seen;
}

}  // namespace assay::checking

#include "assay/checking/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/checking/bitwise.hpp"
#include "assay/checking/hollow.hpp"
#include "assay/checking/ignored.hpp"
#include "assay/checking/models.hpp"
#include "assay/checking/opaque_samples.hpp"
#include "assay/checking/python_process.hpp"
#include "assay/checking/ruin.hpp"
#include "assay/checking/tunings.hpp"

namespace assay::checking {
namespace {

/// A tensor inside the reference may have this many elements, or 4 times the first trial's work.
constexpr double most_recorded_elements = 0x1p26;

struct OutsideTheDomain : Undecided {
  OutsideTheDomain() : Undecided("the values are outside the reference's domain") {}
};

struct RandomReference : Undecided {
  RandomReference()
      : Undecided("the reference is random: seed it, or pass its random numbers as an argument") {}
};

template <class Test>
bool has_any(const Array& array, const Test& test) {
  bool found = false;
  for_each_stretch(array, [&](std::size_t, std::span<const double> values) {
    found = found || std::ranges::any_of(values, test);
  });
  return found;
}

/// A reference's own noise widens its samples, and then no misfit would give it away.
bool differ_grossly(const Expectation& expected, const std::vector<Result>& again) {
  return std::ranges::any_of(again, [&](const Result& second) {
    const Expected* first = expected.find(second.key);
    if (first == nullptr || second.key.is_derivative() || !second.values.type->is_inexact() ||
        second.values.shape != first->truth.shape)
      return false;
    const std::vector<double> values = first->result.values.some_numbers(telling_numbers);
    std::vector<double> changes = second.values.some_numbers(telling_numbers);
    std::ranges::transform(changes, values, changes.begin(), std::minus());
    return oracles::size_of(changes) > oracles::size_of(values) / 8;
  });
}

std::string number_of(const Array& array, std::size_t part) {
  if (!array.type->is_inexact()) return std::to_string(array.integers()[part]);
  return fmt::format("{:#}", array.at(part));
}

}  // namespace

Judge::Judge(Problem& problem, Trial plain)
    : problem_(problem),
      plain_(std::move(plain)),
      reference_(problem),
      bottom_(problem.memory->top()) {}

void Judge::learn_from_the_plain_trial() {
  hidden_terms_ = {call_, expected_};
  problem_.differentiable_outputs.clear();
  for (std::size_t place = 0; place < expected_.directions.cotangents.size(); ++place) {
    if (expected_.directions.cotangents[place]) problem_.differentiable_outputs.push_back(place);
  }
  most_elements_ = std::max(most_recorded_elements, 4 * expected_.work);
}

TrialInputs Judge::inputs_of(const Trial& trial) {
  if (prepared_ != trial) {
    prepared_.reset();
    problem_.memory->set_top(bottom_);
    call_ = Call::of(problem_, trial);
    expected_.directions = reference_.directions_of(call_);
  }
  return {call_, expected_.directions};
}

void Judge::prepare(const Trial& trial) {
  if (!most_elements_ && trial != plain_) prepare(plain_);
  problem_.memory->set_top(bottom_);
  prepared_.reset();
  spoiling_.reset();
  call_ = Call::of(problem_, trial);
  put_nan_where_ignored(problem_, reference_, call_);
  try {
    expected_ = reference_.expect(call_, most_elements_.value_or(1e300));
  } catch (const ReferenceFailed& failed) {
    const char* advice =
        trial.mode == "value" ? "" : "\nIf it has no derivative, check the mode value alone.";
    if (trial == plain_) throw NoTruth("the reference failed:\n" + failed.text + advice);
    throw;
  }
  if (trial == plain_) learn_from_the_plain_trial();
  for (const Expected& each : expected_.results) {
    const auto [kind, place] = each.result.key;
    if (kind != Key::Kind::contents || !problem_.written.insert(call_.arguments[place].name).second)
      continue;
    problem_.apply_options(problem_.plain);
    if (call_.trial.layout_of(call_.arguments[place].name) != nullptr)
      throw Undecided("the reference writes an argument that it had left alone");
  }
  require_the_domain();
  spoiling_ = Spoiling::of(problem_, reference_, call_, expected_);
  if (spoiling_ && !spoiling_->can_fail()) spoiling_.reset();
  prepared_ = trial;
}

/// On the values as they were made, only the elements that are not finite go unjudged.
void Judge::require_the_domain() {
  if (call_.trial.is_as_made()) return;
  const auto has_masks = [&] {
    return std::ranges::any_of(call_.arguments, [](const Argument& each) {
      return has_any(each.values, [](double x) { return std::isinf(x); });
    });
  };
  const bool is_masked = call_.trial.has_family("masked");
  const auto is_not_finite = [](double x) { return !std::isfinite(x); };
  for (Expected& each : expected_.results) {
    if (is_masked && !each.result.key.is_derivative() &&
        (has_any(each.truth, is_not_finite) || has_any(each.result.values, is_not_finite)))
      throw OutsideTheDomain();
    if (!has_any(each.truth, is_not_finite)) continue;
    if (each.result.key.is_derivative()) {
      each.truth = problem_.memory->allocate(*each.truth.type, each.truth.shape);
      each.truth.write(0, std::vector<double>(each.truth.count(), NAN));
    } else if (has_any(each.truth, [](double x) { return std::isnan(x); }) || !has_masks()) {
      throw OutsideTheDomain();
    }
  }
}

oracles::Comparison Judge::comparison_of(const Observation& seen) const {
  const std::vector<double> terms = hidden_terms_.of(call_, expected_);
  std::vector<oracles::Claim> claims;
  for (const Expected& each : expected_.results) {
    const bool has_own = expected_.is_native && expected_.arithmetic.allows("own-errors");
    claims.push_back({each.name, seen.results[claims.size()], each.truth,
                      has_own ? std::optional(each.result.values) : std::nullopt,
                      each.result.key.is_derivative(), terms[claims.size()]});
  }
  std::vector<Array> inputs;
  inputs.reserve(call_.arguments.size());
  for (const Argument& each : call_.arguments) inputs.push_back(each.values);
  return {std::move(claims), reference_.sampler(call_, expected_), expected_.arithmetic,
          std::move(inputs)};
}

/// A kernel may refuse a layout that its maker never gave, and nothing else unless it says so.
Judgement Judge::of_raised(const Raised& raised) {
  using enum Raised::Kind;
  if (raised.kind == misuse) throw std::runtime_error("the kernel failed:\n" + raised.text);
  if (raised.kind == memory) throw Undecided(raised.line);
  const bool is_refusal =
      raised.kind == unsupported || (raised.kind == error && call_.trial.moves_arguments());
  if (is_refusal && !problem_.options.strict) return {Verdict::unsupported, raised.line};
  const std::string place = raised.is_backward ? "the backward pass" : "the kernel";
  Failure failure{.kind = Failure::Kind::error, .subject = place, .verdict = Verdict::crash};
  if (raised.kind >= signal) {
    failure.kind = raised.kind == hang ? Failure::Kind::hang : Failure::Kind::signal;
    failure.reason = "the kernel " + raised.text;
    is_spoiled_ = problem_.python && problem_.python->is_lost();
  } else {
    failure.reason = fmt::format(
        "{} {} {}", place, raised.kind == device ? "spoiled the device:" : "raised", raised.line);
    for (const std::string& line : raised.places)
      failure.hints.push_back((failure.hints.empty() ? "raised at " : "called from ") + line);
  }
  if (raised.kind == device) {
    failure.kind = Failure::Kind::device;
    is_spoiled_ = !problem_.kernel->renew();
  } else if (raised.kind == error && !is_refusal) {
    failure.hints.emplace_back(
        "to refuse such a call, raise assay.Unsupported or leave its sizes out");
  }
  return {Verdict::crash, failure.reason, failure};
}

/// Two calls of the reference differ grossly. Sums in another order do not.
bool Judge::is_random(const oracles::Comparison& comparison, std::size_t claim) {
  const Expected& first = expected_.results[claim];
  if (!expected_.is_native) return false;
  return std::ranges::any_of(reference_.results_of(call_), [&](const Result& again) {
    return again.key == first.result.key && !again.values.has_same_bits(first.result.values) &&
           (again.values.shape != first.truth.shape ||
            comparison.excess_of(claim, again.values) > 1);
  });
}

/// By chance a few terms may cancel in the reference and not in the kernel. That does not happen
/// again on two of three other draws, and a defect does.
bool Judge::repeats(Trial trial, const Key& key) {
  int found = 0;
  for (int turn = 1; turn <= 3 && found < 2 && found >= turn - 2; ++turn) {
    trial.seed += 1000;
    const std::optional<Failure> failure = as_tuned(trial, Depth::quick).failure;
    found += failure && (failure->kind != Failure::Kind::value || failure->key == key) ? 1 : 0;
  }
  return found == 2;
}

Failure Judge::failure_of(const oracles::WrongClaim& wrong, const Observation& seen) const {
  const Expected& result = expected_.results[wrong.claim];
  const std::size_t part = wrong.misfit.index;
  return {Failure::Kind::value,
          result.name,
          wrong.reason,
          result.result.key,
          wrong.hints,
          wrong.verdict,
          wrong.excess,
          wrong.error,
          wrong.misfit,
          result.truth.part_name(part),
          number_of(seen.results[wrong.claim], part),
          number_of(result.truth, part),
          std::nullopt,
          expected_.has_products};
}

Observation Judge::observed(double fresh_memory) const {
  Observation seen =
      observe(problem_, spoiling_ ? spoiling_->call() : call_, expected_, fresh_memory, tuning_);
  if (spoiling_) spoiling_->review(*problem_.memory, expected_, seen);
  return seen;
}

/// A layout or a gradient may choose other code, so a row comes alone only from a plain batch.
void Judge::compare_bits(const Observation& seen, Judgement& judgement) {
  const Trial& trial = call_.trial;
  if (problem_.options.asks_for("repeat")) {
    const Observation again = observed(NAN);
    if (again.raised) throw Undecided("the kernel raised when a call was repeated");
    judgement.failure = unequal_repeat(expected_, seen, again);
  }
  if (judgement.failure || !problem_.options.asks_for("batch") || trial.mode != "value" ||
      trial.no_grad || !trial.layouts.empty() || spoiling_)
    return;
  if (const auto lone = LoneRow::of(problem_, reference_, call_, expected_)) {
    judgement.failure = lone->unequal_to(problem_, expected_, seen);
    judgement.has_lone_row = true;
  }
}

Sizes Judge::first_call_like(const Trial& trial) const {
  const auto found = first_calls_by_sizes_.find(trial.sizes.text());
  return found == first_calls_by_sizes_.end() ? trial.sizes : found->second;
}

void Judge::decide(Depth depth, Judgement& judgement) {
  std::string types;
  for (const Argument& each : call_.arguments)
    types += each.is_given() ? each.values.type_text() : "";
  // A campaign meets new sizes without end.
  if (first_calls_by_sizes_.size() > 1 << 16) first_calls_ = first_calls_by_sizes_ = {};
  first_calls_by_sizes_[call_.trial.sizes.text()] =
      first_calls_.try_emplace(types, call_.trial.earlier.value_or(call_.trial.sizes))
          .first->second;
  const Observation seen = observed(NAN);
  if (seen.raised) judgement = of_raised(*seen.raised);
  judgement.work = expected_.work;
  judgement.compilations = seen.compilations;
  judgement.launches = seen.launches;
  judgement.notes = expected_.notes;
  std::ranges::copy(seen.notes, std::back_inserter(judgement.notes));
  if (!seen.raised) judgement.failure = seen.failure;
  if (seen.raised || seen.failure) return;
  // With no output, every derivative is zero.
  if (std::ranges::all_of(expected_.results, [](const Expected& each) {
        return each.truth.count() == 0 || each.result.key.is_derivative();
      }))
    throw Undecided("the reference gives and writes nothing that can be compared");
  if (const auto slope = problem_.facts.borrows_backward ? wrong_slope(problem_, call_, expected_)
                                                         : std::nullopt) {
    judgement.failure = {
        Failure::Kind::slope, expected_.find(slope->key)->name,
        fmt::format("along a random line its slope is {:.6g}, and the reference's {:.6g}",
                    slope->given, slope->expected),
        slope->key};
    return;
  }
  if (problem_.facts.has_layers || problem_.facts.is_layer)
    judgement.ruin = ruin_in(expected_, seen);
  oracles::Comparison comparison = comparison_of(seen);
  std::optional<oracles::WrongClaim> wrong;
  try {
    wrong = comparison.verdict(depth == Depth::quick);
  } catch (const Undecided&) {
    if (call_.trial == plain_ && expected_.is_native &&
        differ_grossly(expected_, reference_.results_of(call_)))
      throw RandomReference();
    throw;
  }
  for (const auto& [claim, deviation] :
       comparison.deviations(problem_.facts.is_large_model ? 0 : problem_.table_samples))
    judgement.deviations.add(deviation, expected_.results[claim].result.key.is_derivative());
  judgement.is_measured = !wrong && depth == Depth::measuring;
  if (judgement.is_measured)
    judgement.sensitivities =
        comparison.sensitivities(expected_.work > (problem_.facts.is_layer ? 1e6 : 1e7) ? 2 : 8);
  if (!wrong) return compare_bits(seen, judgement);
  judgement.failure = failure_of(*wrong, seen);
  if (is_random(comparison, wrong->claim)) throw RandomReference();
  if (depth == Depth::quick) return;
  // Fresh memory holds NaN. If that NaN goes when it holds a number, it was never written.
  const Observation again = observed(0.5);
  const bool is_whole = !again.raised && !again.failure;
  if (again.raised && again.raised->kind >= Raised::Kind::device)
    judgement = of_raised(*again.raised);
  if (!is_whole) return;
  const Array &first = seen.results[wrong->claim], &second = again.results[wrong->claim];
  if (std::isnan(first.at(wrong->misfit.index)) && !std::isnan(second.at(wrong->misfit.index)))
    judgement.failure->reason = "it comes from memory that was never written";
  // Chance in the rounding gives the same answer twice. A race does not.
  const bool is_unsteady = wrong->excess > 2 && comparison.excess_of(wrong->claim, second) <= 1;
  if (wrong->excess > oracles::gross_excess || is_unsteady ||
      repeats(call_.trial, judgement.failure->key))
    return;
  judgement.unconfirmed = judgement.failure;
  throw Undecided("a small misfit did not come again on other draws");
}

bool Judge::gives_the_same_bits(const Trial& trial) {
  prepared_.reset();
  problem_.memory->set_top(bottom_);
  call_ = Call::of(problem_, trial);
  expected_ = reference_.own_results(call_);
  const Observation seen = observe(problem_, call_, expected_);
  return !seen.raised && !seen.failure &&
         std::ranges::equal(seen.results, expected_.results, &Array::has_same_bits, {},
                            &Expected::truth);
}

Judgement Judge::operator()(const Trial& trial, Depth depth) {
  return across_tunings(trial, depth, [&](const Tuning& tuning, Depth own) {
    tuning_ = tuning;
    return as_tuned(trial, own);
  });
}

Judgement Judge::as_tuned(const Trial& trial, Depth depth) {
  const Assumption assumption(problem_, trial.assumed);
  Judgement judgement;
  try {
    if (is_spoiled_) throw Undecided("the device was spoiled");
    if (trial.is_hollow) return judge_hollow(problem_, trial, tuning_);
    if (problem_.facts.has_layers && !std::exchange(knows_the_model_, true))
      study_the_model(problem_, trial);
    if (!trial.layer.empty()) return judge_layer_alone(problem_, *this, trial, depth);
    prepare(trial);
    decide(depth, judgement);
    // A kernel that is wrong without the NaN may just never read it.
    if (judgement.failure && judgement.failure->kind == Failure::Kind::vanished) {
      Judgement clean;
      spoiling_.reset();
      decide(depth, clean);
      if (clean.failure) judgement = clean;
    }
  } catch (const Undecided& cause) {
    judgement.verdict = Verdict::undecided;
    judgement.reason = cause.what();
    judgement.failure.reset();
    judgement.is_final = dynamic_cast<const RandomReference*>(&cause) != nullptr;
    judgement.is_outside_the_domain = dynamic_cast<const OutsideTheDomain*>(&cause) != nullptr ||
                                      dynamic_cast<const ReferenceFailed*>(&cause) != nullptr;
  }
  if (const auto failure = judgement.failure) judgement.fail(*failure);
  return judgement;
}

/// A spoiled device can make nothing anew, but the latest call is the one that spoiled it.
std::string Judge::script(const Trial& trial, const Failure& failure,
                          const std::string& data_file) try {
  if (!problem_.python) return "";
  const Assumption assumption(problem_, trial.assumed);
  if (trial.is_hollow) return hollow_script(problem_, trial, failure, data_file);
  if (!trial.layer.empty()) return script_of_layer(problem_, *this, trial, failure, data_file);
  if (!is_spoiled_) prepare(trial);
  Call call = spoiling_ ? spoiling_->call() : call_;
  if (is_spoiled_) std::tie(call.trial.earlier, call.trial.later) = std::pair(std::nullopt, false);
  KernelCalls calls = KernelCalls::of(problem_, call, expected_);
  if (const auto lone = failure.kind == Failure::Kind::batch
                            ? LoneRow::of(problem_, reference_, call_, expected_)
                            : std::nullopt)
    calls.alone = lone->request(problem_);
  return problem_.python->script(calls, expected_, failure, data_file);
} catch (const Undecided&) {
  return "";
}

}  // namespace assay::checking

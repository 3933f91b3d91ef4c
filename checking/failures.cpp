#include "assay/checking/failures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rapidcheck/Seq.h>
#include <rapidcheck/seq/Create.h>
#include <rapidcheck/shrinkable/Create.h>

#include <algorithm>

#include "assay/checking/needed_sizes.hpp"
#include "assay/fuzz/findings/evidence.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::checking {
namespace {

constexpr int fewest_tries = 8, most_tries = 150, runs_for_a_rate = 10;

/// A quick judgement allows less than a full one, so a candidate must fail by some margin.
bool is_as_grave(const std::optional<Failure>& found, const Failure& start) {
  return found && found->kind == start.kind &&
         found->excess >= std::min(start.excess * 0.75, 4.0) && found->error >= start.error / 16;
}

/// A signal costs a new process, and a hang the whole time limit.
double cost_of(const Judgement& judgement) {
  const std::optional<Failure>& failure = judgement.failure;
  if (failure && failure->kind == Failure::Kind::hang) return work_of_a_check / 3;
  const double own =
      failure && failure->is_fatal() ? work_of_a_check / 16 : judgement.work * (failure ? 8 : 2);
  return std::clamp(own + judgement.compilations * work_of_a_check / 8,
                    work_of_a_check / most_tries, work_of_a_check / fewest_tries);
}

/// Lower-case words and digits, joined by dots.
std::string slug(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '.');
  text.erase(std::ranges::unique(text, [](char a, char b) { return a == '.' && b == '.'; }).begin(),
             text.end());
  return text.substr(0, text.find_last_not_of('.') + 1)
      .substr(text.starts_with("the.") ? 4 : 0, 60);
}

fuzz::WorstElement worst_of(const Problem& problem, const Failure& failure) {
  const double allowance = failure.misfit.allowance;
  const long double distance = std::abs(std::strtold(failure.given.c_str(), nullptr) -
                                        std::strtold(failure.truth.c_str(), nullptr));
  return {.name = failure.subject + failure.element,
          .truth = failure.truth,
          .expected = failure.truth,
          .allowance = allowance,
          .allowance_text =
              allowance > 0 ? fmt::format("{:.3g}", allowance) : "none: the result is exact",
          .ulps = failure.error / std::max(2 * problem.roundoff(), 1e-16),
          .error_text = fuzz::error_text(distance, allowance),
          .count = failure.misfit.count};
}

}  // namespace

FailedTrial minimise(const Problem& problem, Judge& judge, const FailedTrial& failed) {
  if (judge.is_spoiled()) return {failed.trial, failed.failure, false};
  std::vector<Trial> chain{failed.trial}, tried{failed.trial};
  bool is_simplest = true;
  const auto tree = rc::shrinkable::shrinkRecur(failed.trial, [&](const Trial& trial) {
    return rc::seq::fromContainer(trial.simpler(problem.options.sizes));
  });
  properties::local_minimum(
      tree, std::llround(work_of_a_check), [&](const Trial& trial, std::int64_t& budget) {
        if (std::ranges::count(tried, trial) > 0) return false;
        const Judgement found = judge(tried.emplace_back(trial), Depth::quick);
        budget -= std::llround(cost_of(found));
        is_simplest = budget > 0;
        if (is_as_grave(found.failure, failed.failure)) chain.push_back(trial);
        return chain.back() == trial;
      });
  if (failed.failure.is_fatal()) return {chain.back(), failed.failure, is_simplest};
  for (std::size_t back = 0, place = chain.size(); place > 0; back = 2 * back + 1) {
    place = chain.size() - 1 - std::min(back, chain.size() - 1);
    if (const auto failure = judge(chain[place], Depth::full).failure)
      return {chain[place], *failure, is_simplest && back == 0};
  }
  return {failed.trial, failed.failure, false};
}

FailedTrial confirmed(const Problem& problem, Judge& judge, FailedTrial failed) {
  // After a signal or a hang, the process was a fresh one already.
  if (failed.failure.is_fatal() || failed.rate) return failed;
  Trial recalled = failed.trial;
  recalled.earlier = judge.first_call_like(failed.trial);
  for (Trial trial : {failed.trial, recalled}) {
    const bool is_fresh = problem.kernel->renew();
    const std::optional<Failure> failure = judge(trial, Depth::full).failure;
    if (!failure || !judge(trial, Depth::quick).failure) continue;
    // Where no process is fresh it cannot be told whether that call is needed.
    if (!is_fresh && !trial.earlier) {
      trial.earlier = recalled.earlier;
      trial.needs_earlier = false;
    }
    return {trial, *failure, failed.is_simplest};
  }
  failed.rate = {0, runs_for_a_rate};
  for (int run = 0; run < runs_for_a_rate; ++run)
    failed.rate->failures += judge(failed.trial, Depth::quick).failure ? 1 : 0;
  return failed;
}

std::set<std::string> features_of(const Problem& problem, const FailedTrial& failed) {
  const Failure& failure = failed.failure;
  std::set<std::string> features = failed.trial.features();
  if (std::ranges::any_of(problem.options.sizes, [&](const AllowedSizes& allowed) {
        const std::int64_t* size = failed.trial.sizes.find(allowed.name());
        return size != nullptr && *size != allowed.least();
      }))
    features.insert("long");
  if (failure.is_of_tuning) features.insert("config");
  // It tells what no declaration cures from a like failure that one does.
  if (!failed.trial.assumed.empty() && !failed.cure) features.insert("anyway");
  features.insert(slug(failure.kind == Failure::Kind::value
                           ? failure.subject
                           : fmt::format("{} {}", name(failure.kind), failure.subject)));
  return features;
}

std::string id_of(const Problem& problem, const FailedTrial& failed) {
  return fmt::format("{}-{}-{}", slug(problem.facts.name),
                     failed.failure.verdict == Verdict::crash ? "crash" : "wrong",
                     fmt::join(features_of(problem, failed), "-"));
}

fuzz::Finding describe(const Problem& problem, Judge& judge, const FailedTrial& failed,
                       const fuzz::Origin& origin, const std::string& folder) {
  const auto& [trial, failure, is_simplest, rate, cure] = failed;
  const bool is_value = failure.kind == Failure::Kind::value;
  const std::string text =
      SavedTrial{problem.facts.name, problem.fingerprint(), trial, rate}.text();
  const bool is_steady = !rate && !failure.is_fatal() && !judge.is_spoiled();
  Names needs, sizes;
  for (const SizeEvidence& each :
       size_evidence(problem, judge, trial, is_steady ? work_of_a_check / 2 : 0)) {
    if (each.matters)
      needs.push_back(fmt::format("{} = {}", each.name, *trial.sizes.find(each.name)));
    if (each.matters && !each.passed.empty()) sizes.push_back(each.text());
  }
  std::ranges::move(trial.needs(), std::back_inserter(needs));
  fuzz::Finding finding{
      .id = id_of(problem, failed),
      .verdict = failure.verdict,
      .reason = failure.reason,
      .op = problem.facts.name,
      .mode = trial.mode,
      .dtype = problem.dtype(),
      .features = features_of(problem, failed),
      .error = failure.error,
      .rate = rate,
      .program = text,
      .step_text = failure.subject,
      .complexity = {std::ssize(needs), std::ssize(text)},
      .worst = is_value ? std::optional(worst_of(problem, failure)) : std::nullopt,
      .answers = {{"kernel", is_value ? failure.given : failure.reason}},
      .python =
          judge.script(trial, failure,
                       fmt::format("{}/data-{:08x}.npz", folder, random_for(0, text).next() >> 32)),
      .origin = origin,
      .status = rate ? fuzz::Status::flaky : fuzz::Status::fresh,
      .checked = fuzz::seconds_since_1970()};
  if (rate && !finding.python.empty()) {
    finding.python += fmt::format(
        "# It fails only at times.\nfor _ in range({}):\n    reproduce()\n", rate->runs_to_clear());
  }
  if (!needs.empty())
    finding.notes.emplace_back(is_simplest ? "needs" : "seen with",
                               fmt::format("{}", fmt::join(needs, "; ")));
  for (const std::string& each : sizes) finding.notes.emplace_back("sizes", each);
  for (const std::string& hint : failure.hints) finding.notes.emplace_back("hint", hint);
  for (const Term& term : trial.assumed) finding.notes.emplace_back("assuming", term.text());
  if (cure) finding.notes.emplace_back("cure", cure->text());
  return finding;
}

}  // namespace assay::checking

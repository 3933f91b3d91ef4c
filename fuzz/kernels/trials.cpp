#include "assay/fuzz/kernels/trials.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::fuzz {
namespace {

/// The plainest, two with other layouts and scales, and one with other calls around it.
constexpr std::int64_t fewest_trials = 4;
constexpr int usual_measurements = 3, most_measurements = 12;

oracles::Declaration declaration_of(const KernelGreeting& kernel) {
  return {.name = kernel.name, .version = kernel.version, .modes = kernel.modes};
}

}  // namespace

Trials::Trials(Kernel& kernel, TrialPlan plan, Watcher watcher,
               const std::atomic<bool>& interrupted)
    : kernel_(kernel),
      plan_(std::move(plan)),
      watcher_(std::move(watcher)),
      interrupted_(interrupted),
      origin_(Origin::now(plan_.seed, declaration_of(kernel.greeting()))),
      outcome_{.records = {{declaration_of(kernel.greeting())}}} {}

Replayed Trials::replay(const Replay& request) {
  Replayed replayed;
  const std::int64_t runs = request.rate ? request.rate->runs_to_clear() : 1;
  for (std::int64_t run = 0; run < runs && !replayed.finding && !interrupted_; ++run) {
    const TrialResult result = kernel_.run(request.program, Hearing::full);
    if (run == 0)
      replayed.tally.add(Cell{kernel_.greeting().name, kernel_.greeting().dtype,
                              kernel_.traits(request.program).mode},
                         request.program, {result.verdict, result.reason});
    if (!result.fault) continue;
    replayed.finding =
        describe(kernel_, {request.program, result, *result.fault}, origin_, plan_.folder);
    replayed.finding->rate = request.rate;
    if (request.rate) replayed.finding->status = Status::flaky;
  }
  return replayed;
}

void Trials::adopt(Finding finding) {
  if (const Finding* news = absorb(record().findings, std::move(finding))) watcher_.found(0, *news);
}

/// A failure that a finding may explain is shrunk on its 2nd and 4th occurrence only.
void Trials::enter(const FailedTrial& raw, const TrialTraits& traits) {
  const std::set<std::string> features = features_of(raw.fault, traits);
  for (const Finding& known : record().findings) {
    if (!known.is_open() || !known.features || !std::ranges::includes(features, *known.features) ||
        gravity_of(raw.result.verdict) > gravity_of(known.verdict) ||
        raw.fault.error > 16 * known.error)
      continue;
    const std::int64_t hits = record().tally.hits[known.id];
    if (raw.result.verdict != Verdict::crash && (hits == 1 || hits == 3)) break;
    return record().tally.hit(known.id, raw.fault.error);
  }
  const FailedTrial shrunk = minimise(kernel_, raw);
  Finding finding = describe(kernel_, shrunk, origin_, plan_.folder);
  if (std::ranges::count(record().findings, finding.id, &Finding::id) == 0)
    finding = confirmed(kernel_, shrunk, origin_, plan_.folder);
  record().tally.hit(finding.id, raw.fault.error);
  adopt(std::move(finding));
}

TrialResult Trials::run(const std::string& text, bool measures) {
  const TrialTraits traits = kernel_.traits(text);
  TrialResult result = kernel_.run(text, measures ? Hearing::measuring : Hearing::full);
  record().tally.add(Cell{kernel_.greeting().name, kernel_.greeting().dtype, traits.mode}, text,
                     {result.verdict, result.reason});
  measured_ += measures && result.verdict == Verdict::ok ? 1 : 0;
  for (const auto& [subject, error] : result.sensitivities) {
    double& least = sensitivities_.try_emplace(subject, error).first->second;
    least = std::min(least, error);
  }
  if (result.is_final) final_reason_ = result.reason;
  if (result.fault) enter({text, result, *result.fault}, traits);
  return result;
}

bool Trials::is_done(std::int64_t trials, double work) const {
  const auto& findings = outcome_.records.front().findings;
  if (interrupted_ || !final_reason_.empty()) return true;
  if (plan_.stops_at_first && std::ranges::any_of(findings, &Finding::is_open)) return true;
  if (plan_.cases || plan_.time)
    return (plan_.cases && trials >= *plan_.cases) ||
           (plan_.time && trials > 0 && outcome_.elapsed >= *plan_.time);
  return trials >= usual_trials || (trials >= fewest_trials && work >= kernel_work);
}

std::int64_t Trials::search(std::int64_t first,
                            const std::function<void(std::int64_t)>& checkpoint) {
  Seconds saved_at{};
  const auto start = std::chrono::steady_clock::now();
  std::int64_t number = first;
  for (double work = 0; !is_done(number - first, work); ++number) {
    const DrawnTrial trial = kernel_.draw(number);
    const bool is_wanted =
        measured_ == 0 || sensitivity() > required_sensitivity() ||
        (measured_ < usual_measurements && work < kernel_work / 8 && !trial.is_large);
    const bool measures = trial.is_as_made && is_wanted && measured_ < most_measurements;
    const TrialResult result = run(trial.text, measures);
    if (!result.fallback.empty()) run(result.fallback, measures);
    // The few large trials must not crowd out the many small ones.
    work += trial.is_large ? std::min(result.work, kernel_work / 24) : result.work;
    outcome_.elapsed = std::chrono::steady_clock::now() - start;
    watcher_.progressed(outcome_);
    if (!checkpoint || outcome_.elapsed - saved_at < Seconds(2)) continue;
    checkpoint(number + 1);
    saved_at = outcome_.elapsed;
  }
  return number;
}

std::optional<double> Trials::sensitivity() const {
  std::optional<double> weakest;
  for (const auto& [subject, error] : sensitivities_)
    weakest = std::max(weakest.value_or(0), error);
  return weakest;
}

/// One element of bf16 may be 8% out after a few roundings, and 8 bits allow far more.
double Trials::required_sensitivity() const {
  return std::clamp(32 * kernel_.greeting().roundoff, 0.05, 0.5);
}

std::string Trials::shortfall() const {
  const Tally& tally = outcome_.records.front().tally;
  if (!final_reason_.empty()) return final_reason_;
  std::map<std::string, std::int64_t> decided;
  for (const auto& [cell, counts] : tally.coverage) decided[cell.mode] += counts.decided();
  for (const std::string& mode : kernel_.greeting().modes) {
    if (decided.contains(mode) && decided[mode] == 0)
      return fmt::format("no trial in the mode {} could be judged", mode);
  }
  if (measured_ == 0 && tally.cases > 0 && outcome_.records.front().findings.empty())
    return "no trial on the values as they were made could be judged";
  for (const auto& [subject, error] : sensitivities_) {
    if (error > required_sensitivity())
      return fmt::format(
          "in {}, an error of {:.2g}% would not have shown; use larger inputs, inside the "
          "function's domain",
          subject, 100 * required_sensitivity());
  }
  return "";
}

}  // namespace assay::fuzz

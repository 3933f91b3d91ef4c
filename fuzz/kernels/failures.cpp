#include "assay/fuzz/kernels/failures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include "assay/fuzz/findings/evidence.hpp"

namespace assay::fuzz {
namespace {

constexpr int fewest_tries = 8, most_tries = 150, runs_for_a_rate = 10;

/// A quick hearing allows less than a full one, so a candidate must fail by some margin.
bool is_as_grave(const TrialResult& found, const FailedTrial& start) {
  return found.fault && found.fault->kind == start.fault.kind &&
         found.fault->excess >= std::min(start.fault.excess * 0.75, 4.0) &&
         (found.verdict == Verdict::crash) == (start.result.verdict == Verdict::crash) &&
         found.fault->error >= start.fault.error / 16;
}

/// A signal costs a new process, and a hang the whole time limit.
double cost_of(const TrialResult& result) {
  const std::string kind = result.fault ? result.fault->kind : "";
  return kind == "hang"     ? kernel_work / 3
         : kind == "signal" ? kernel_work / 16
                            : result.work * (result.fault ? 8 : 2);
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

}  // namespace

FailedTrial minimise(Kernel& kernel, FailedTrial failure) {
  std::vector<std::string> chain{failure.text};
  std::set<std::string> tried;
  double spent = 0;
  const auto is_spent = [&] {
    return tried.size() >= most_tries ||
           (spent > kernel_work && (tried.size() >= fewest_tries || failure.fault.kind == "hang"));
  };
  for (bool has_shrunk = true; has_shrunk && !is_spent();) {
    has_shrunk = false;
    for (const std::string& candidate : kernel.simpler(chain.back())) {
      if (is_spent() || !tried.insert(candidate).second) continue;
      const TrialResult result = kernel.run(candidate, Hearing::quick);
      spent += cost_of(result);
      has_shrunk = is_as_grave(result, failure);
      if (has_shrunk) chain.push_back(candidate);
      if (has_shrunk) break;
    }
  }
  failure.is_simplest = !is_spent();
  if (failure.result.verdict == Verdict::crash && failure.fault.kind != "error") {
    failure.text = chain.back();
    return failure;
  }
  for (std::size_t back = 0, place = chain.size(); place > 0; back = 2 * back + 1) {
    place = chain.size() - 1 - std::min(back, chain.size() - 1);
    const TrialResult result = kernel.run(chain[place], Hearing::full);
    if (result.fault)
      return {chain[place], result, *result.fault, failure.is_simplest && back == 0};
  }
  failure.is_simplest = false;
  return failure;
}

std::set<std::string> features_of(const KernelFault& fault, const TrialTraits& traits) {
  std::set<std::string> features = traits.features;
  features.insert(slug(fault.kind == "value" ? fault.subject : fault.kind + " " + fault.subject));
  return features;
}

Finding describe(Kernel& kernel, const FailedTrial& failure, const Origin& origin,
                 const std::string& folder) {
  const KernelFault& fault = failure.fault;
  const TrialTraits traits = kernel.traits(failure.text);
  const std::set<std::string> features = features_of(fault, traits);
  const Verdict verdict = failure.result.verdict;
  Finding finding{
      .id = fmt::format("{}-{}-{}", slug(kernel.greeting().name),
                        verdict == Verdict::crash ? "crash" : "wrong", fmt::join(features, "-")),
      .verdict = verdict,
      .reason = failure.result.reason,
      .op = kernel.greeting().name,
      .mode = traits.mode,
      .dtype = kernel.greeting().dtype,
      .features = features,
      .error = fault.error,
      .program = failure.text,
      .step_text = fault.subject,
      .complexity = {std::ssize(traits.needs), std::ssize(failure.text)},
      .answers = {{"kernel", fault.kind == "value" ? fault.given : failure.result.reason}},
      .python = kernel.script(failure.text, folder),
      .origin = origin,
      .checked = seconds_since_1970()};
  if (fault.kind == "value") {
    finding.worst = {.name = fault.subject + fault.element,
                     .truth = fault.truth,
                     .expected = fault.truth,
                     .allowance = fault.allowance,
                     .allowance_text = fault.allowance > 0 ? fmt::format("{:.3g}", fault.allowance)
                                                           : "none: the result is exact",
                     .ulps = fault.error / std::max(2 * kernel.greeting().roundoff, 1e-16),
                     .error_text = error_text(std::abs(std::strtold(fault.given.c_str(), nullptr) -
                                                       std::strtold(fault.truth.c_str(), nullptr)),
                                              fault.allowance),
                     .count = fault.count};
  }
  if (!traits.needs.empty())
    finding.notes.emplace_back(failure.is_simplest ? "needs" : "seen with",
                               fmt::format("{}", fmt::join(traits.needs, "; ")));
  for (const std::string& hint : fault.hints) finding.notes.emplace_back("hint", hint);
  return finding;
}

Finding confirmed(Kernel& kernel, const FailedTrial& failure, const Origin& origin,
                  const std::string& folder) {
  // After a signal or a hang, the process was a fresh one already.
  if (failure.fault.kind == "hang" || failure.fault.kind == "signal" || !kernel.renew())
    return describe(kernel, failure, origin, folder);
  for (const std::string& text : {failure.text, failure.result.with_first_call}) {
    if (text.empty() || !kernel.renew()) continue;
    const TrialResult result = kernel.run(text, Hearing::full);
    if (result.fault)
      return describe(kernel, {text, result, *result.fault, failure.is_simplest}, origin, folder);
  }
  Rate rate{0, runs_for_a_rate};
  for (int run = 0; run < runs_for_a_rate; ++run)
    rate.failures += kernel.run(failure.text, Hearing::quick).fault ? 1 : 0;
  Finding finding = describe(kernel, failure, origin, folder);
  finding.status = Status::flaky;
  finding.rate = rate;
  return finding;
}

}  // namespace assay::fuzz

#include "assay/fuzz/findings/replay.hpp"

#include <chrono>
#include "assay/core/notation.hpp"
#include "assay/fuzz/findings/evidence.hpp"
#include "assay/fuzz/findings/steadiness.hpp"
#include "assay/properties/laws/catalogue.hpp"

namespace assay::fuzz {
namespace {

std::optional<Failure> try_once(const Subject& subject, const std::string& text, Tally& tally) {
  if (const properties::SharedCase law_case = properties::parse_law_case(text)) {
    const oracles::Judgement judgement = check(*law_case, subject);
    tally.add(law_case->law(), judgement);
    if (!is_finding(judgement.verdict)) return std::nullopt;
    return Failure::of(law_case, judgement);
  }
  const Program program = parse_program(text);
  const std::vector<oracles::Judgement> judgements = oracles::judge(*subject.backend, program);
  tally.add(program, judgements);
  return gravest_failure(program, judgements);
}

}  // namespace

Replay replay_of(const Finding& finding, std::size_t side) {
  constexpr int replays_of_a_steady_finding = 4;
  // For a flaky finding that an earlier release stored without its rate.
  constexpr Rate unknown_rate{1, 100};
  return {finding.program, side, replays_of_a_steady_finding,
          finding.status == Status::flaky ? finding.rate.value_or(unknown_rate) : finding.rate};
}

Status Replayed::status() const {
  if (finding) return finding->status == Status::flaky ? Status::flaky : Status::still_failing;
  if (is_open) return Status::flaky;
  const bool all_passed = tally.cases > 0 && tally.verdicts[Verdict::ok] == tally.verdicts.total();
  return all_passed ? Status::fixed : Status::unjudged;
}

Finding after_replay(const Finding& known, const Replayed& replayed) {
  Finding now = replayed.finding.value_or(known);
  now.id = known.id;
  now.origin = known.origin;
  now.first_bad = known.first_bad;
  now.last_bad = known.last_bad;
  now.status = replayed.status();
  now.checked = seconds_since_1970();
  return now;
}

Replayed replay(const BackendSet& backend_set, const Replay& request, std::uint64_t seed) {
  if (is_trial_text(request.program)) return {};
  const Subject subject = backend_set.judged().at(request.side);
  Replayed replayed;
  std::optional<Failure> failure;
  bool passed = false;
  for (int run = 0; run < request.times && !(failure && failure->judgement.hung); ++run) {
    Tally unused;
    std::optional<Failure> found =
        try_once(subject, request.program, run == 0 ? replayed.tally : unused);
    passed |= !found;
    if (!failure) failure = std::move(found);
  }
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  for (std::int64_t left = request.rate ? request.rate->runs_to_clear() : 0;
       left > 0 && !failure && !replayed.is_open; --left) {
    Tally unused;
    failure = try_once(subject, request.program, unused);
    replayed.is_open = std::chrono::steady_clock::now() > end;
  }
  if (!failure) return replayed;
  replayed.finding = describe(*failure, subject, backend_set.witnesses_for(request.side), seed);
  if (passed) replayed.finding->status = Status::flaky;
  if (replayed.finding->status == Status::flaky)
    replayed.finding->rate = measure_rate(*failure, subject);
  return replayed;
}

}  // namespace assay::fuzz

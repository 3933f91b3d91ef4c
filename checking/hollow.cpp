#include "assay/checking/hollow.hpp"

#include <fmt/format.h>

#include "assay/checking/python_messages.hpp"
#include "assay/checking/python_process.hpp"

namespace assay::checking {
namespace {

json hollow_request(const Trial& trial, const Tuning& tuning) {
  return {{"kind", "hollow"},
          {"sizes", Messages::of(trial.sizes)},
          {"seed", trial.seed},
          {"backward", trial.mode.starts_with("vjp")},
          {"tuning", {tuning.number, tuning.lead, false}}};
}

}  // namespace

std::optional<Trial> hollow_trial(const Problem& problem, const Trial& plain,
                                  const Sizes& nearest) {
  Trial trial{.seed = plain.seed, .mode = plain.mode, .is_hollow = true};
  for (const AllowedSizes& each : problem.options.sizes)
    trial.sizes.emplace_back(each.name(), each.most());
  return trial.sizes == nearest ? std::nullopt : std::optional(trial);
}

Judgement judge_hollow(const Problem& problem, const Trial& trial, const Tuning& tuning) {
  if (!problem.python) throw Undecided("only a Triton kernel has hollow trials");
  const Reply reply =
      Messages{*problem.memory}.reply(problem.python->ask(hollow_request(trial, tuning), true));
  const std::optional<Hazard>& hazard = reply.launches.hazard;
  Judgement judgement{.launches = reply.launches};
  if (hazard && hazard->kind == "overflow")
    judgement.fail(failure_of(*hazard));
  else if (reply.raised)
    throw Undecided(reply.raised->line.empty() ? reply.raised->text : reply.raised->line);
  return judgement;
}

std::string hollow_script(const Problem& problem, const Trial& trial, const Failure& failure,
                          const std::string& data_file) {
  json request = hollow_request(trial, failure.tuning);
  request["file"] = data_file;
  request["sources"] = failure.sources;
  return problem.python->ask(request).value("script", "");
}

std::string hollow_note(const Trial& trial, const Judgement& judgement) {
  return judgement.verdict == Verdict::ok
             ? fmt::format(
                   "at {} no value was judged, and no offset wraps in the first and last "
                   "programs",
                   trial.sizes.text())
             : fmt::format("at {} not all offsets could be watched: {}", trial.sizes.text(),
                           judgement.reason);
}

}  // namespace assay::checking

#include "assay/cli/backends.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/output.hpp"
#include "assay/cli/stages.hpp"
#include "assay/fuzz/findings/evidence.hpp"

namespace assay::cli {
namespace {

reports::FileOutputs outputs_of(const std::string& file, const Program& program,
                                fuzz::Trial trial) {
  // A result of the wrong form may claim any number of elements, and is not expanded.
  const auto is_misshapen = [](const oracles::Judgement& each) {
    return each.verdict == Verdict::wrong && each.reason.starts_with("it gave");
  };
  const auto misshapen =
      std::ranges::find_if(trial.judgements, is_misshapen) - trial.judgements.begin();
  for (auto step = static_cast<std::size_t>(misshapen); step < trial.execution.results.size();
       ++step) {
    const auto is_vast = [](const Literal& result) { return result.size() > 1 << 16; };
    if (std::ranges::any_of(trial.execution.results[step], is_vast))
      trial.execution.results[step].clear();
  }
  const reference::Values values = oracles::values_of(program, trial.execution);
  reports::FileOutputs outputs{file};
  for (const std::string& output : program.outputs) {
    if (values.contains(output)) outputs.outputs.emplace_back(output, values.at(output));
  }
  return outputs;
}

/// Judges one file on every side of the lineup.
class FileRun {
 public:
  FileRun(const fuzz::Lineup& lineup, reports::Summary& summary, const std::string& file)
      : lineup_(lineup), summary_(summary), file_(file) {}

  void operator()(const Program& program) {
    const std::vector<std::vector<fuzz::Trial>> trials = fuzz::try_programs(lineup_, {&program, 1});
    for (std::size_t side = 0; side < trials.size(); ++side) {
      const std::vector<oracles::Judgement>& judgements = trials[side].front().judgements;
      summary_.outcome.records[side].tally.add(program, judgements);
      for (std::size_t step = 0; step < judgements.size(); ++step) {
        if (is_finding(judgements[step].verdict)) enter(side, {program, step, judgements[step]});
      }
    }
    summary_.files.push_back(outputs_of(file_, program, trials.front().front()));
  }

  void operator()(const properties::SharedCase& law_case) {
    const std::vector<fuzz::Subject> subjects = lineup_.judged();
    for (std::size_t side = 0; side < subjects.size(); ++side) {
      const oracles::Judgement judgement = fuzz::check(*law_case, subjects[side]);
      summary_.outcome.records[side].tally.add(law_case->law(), judgement);
      if (is_finding(judgement.verdict)) enter(side, fuzz::Failure::of(law_case, judgement));
    }
    summary_.files.push_back({file_});
  }

 private:
  void enter(std::size_t side, const fuzz::Failure& failure) {
    std::vector<fuzz::Finding>& findings = summary_.outcome.records[side].findings;
    findings.push_back(fuzz::describe(failure, lineup_.judged()[side], lineup_.witnesses_for(side),
                                      summary_.seed));
    findings.back().case_file = file_;
    ++summary_.outcome.records[side].tally.hits[findings.back().id];
  }

  const fuzz::Lineup& lineup_;
  reports::Summary& summary_;
  const std::string& file_;
};

}  // namespace

int run_command(const CommonOptions& common, const std::vector<std::string>& files) {
  const auto start = std::chrono::steady_clock::now();
  fuzz::Lineup lineup = open_lineup(common.backends);
  lineup.protect(oracles::rehearsing_guard(limits_of(common.backends)));
  std::vector<Case> cases;
  cases.reserve(files.size());
  for (const std::string& file : files)
    cases.push_back(load_case(file, common.seed, lineup.subject->declaration().conventions));

  reports::Summary summary = empty_summary(common);
  for (const fuzz::Subject& subject : lineup.judged())
    summary.outcome.records.push_back({subject.backend->declaration()});
  for (std::vector<std::string>& flags : summary.backend_flags) {
    // The seed gives the values that a file leaves out.
    if (common.seed != 0) flags.insert(flags.end(), {"--seed", std::to_string(common.seed)});
  }
  for (std::size_t i = 0; i < files.size(); ++i)
    std::visit(FileRun(lineup, summary, files[i]), cases[i]);
  name_stages(common.backends, {}, summary);
  summary.outcome.elapsed = std::chrono::steady_clock::now() - start;
  return conclude(common, summary);
}

}  // namespace assay::cli

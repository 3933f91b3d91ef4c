#include "assay/cli/backends.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/models.hpp"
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
    // Nobody reads a million numbers, and a report of them takes gigabytes.
    if (values.contains(output) && values.at(output).size() <= 1 << 20)
      outputs.outputs.emplace_back(output, values.at(output));
  }
  return outputs;
}

/// Judges one file on every back end.
class FileRun {
 public:
  FileRun(const fuzz::BackendSet& backend_set, reports::Summary& summary, const std::string& file)
      : backend_set_(backend_set), summary_(summary), file_(file) {}

  /// `executions` has one for each side.
  void operator()(const Program& program, std::vector<oracles::Execution> executions,
                  oracles::Foresight& foresight) {
    oracles::Judge judge(program, &foresight);
    for (std::size_t side = 0; side < executions.size(); ++side) {
      fuzz::Trial trial{std::move(executions[side])};
      trial.judgements = judge(trial.execution, summary_.outcome.records[side].declaration);
      const std::vector<oracles::Judgement>& judgements = trial.judgements;
      summary_.outcome.records[side].tally.add(program, judgements);
      for (std::size_t step = 0; step < judgements.size(); ++step) {
        if (is_finding(judgements[step].verdict)) enter(side, {program, step, judgements[step]});
      }
      if (side == 0) summary_.files.push_back(outputs_of(file_, program, std::move(trial)));
    }
  }

  void operator()(const properties::SharedCase& law_case) {
    const std::vector<fuzz::Subject> subjects = backend_set_.judged();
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
    findings.push_back(fuzz::describe(failure, backend_set_.judged()[side],
                                      backend_set_.witnesses_for(side), summary_.seed));
    findings.back().case_file = file_;
    ++summary_.outcome.records[side].tally.hits[findings.back().id];
  }

  const fuzz::BackendSet& backend_set_;
  reports::Summary& summary_;
  const std::string& file_;
};

bool is_model(const std::string& file) {
  std::string suffix = std::filesystem::path(file).extension();
  std::ranges::transform(suffix, suffix.begin(), [](unsigned char c) { return std::tolower(c); });
  return suffix == ".onnx";
}

/// The engine is rehearsed in a copy of this process, which costs as much as ten small cases.
constexpr std::size_t files_in_a_batch = 128;

void run_files(const CommonOptions& common, std::span<const std::string> files,
               const fuzz::BackendSet& backend_set, reports::Summary& summary) {
  std::vector<oracles::Foresight> foresights(files.size());
  std::vector<properties::SharedCase> law_cases(files.size());
  std::vector<Program> programs;
  for (std::size_t i = 0; i < files.size(); ++i) {
    Case loaded = load_case(files[i], common.seed, backend_set.subject->declaration().conventions,
                            &foresights[i]);
    if (auto* program = std::get_if<Program>(&loaded)) {
      programs.push_back(std::move(*program));
    } else {
      law_cases[i] = std::get<properties::SharedCase>(loaded);
    }
  }
  std::vector<std::vector<oracles::Execution>> executions(programs.size());
  for (const fuzz::Subject& subject : backend_set.judged()) {
    std::size_t next = 0;
    for (oracles::Execution& each : subject.backend->run_batch(programs))
      executions[next++].push_back(std::move(each));
  }
  for (std::size_t i = 0, next = 0; i < files.size(); next += law_cases[i++] ? 0 : 1) {
    FileRun run(backend_set, summary, files[i]);
    law_cases[i] ? run(law_cases[i])
                 : run(programs[next], std::move(executions[next]), foresights[i]);
  }
}

}  // namespace

int run_command(const CommonOptions& common, const std::vector<std::string>& files,
                const ModelOptions& model) {
  if (std::ranges::none_of(files, is_model) &&
      (!model.inputs.empty() || !model.sizes.empty() || !model.accepted.empty() || model.out))
    throw UsageError("--input, --size, --accept and --out are for a .onnx file");
  const auto start = std::chrono::steady_clock::now();
  fuzz::BackendSet backend_set = open_backend_set(common.backends);
  if (std::ranges::any_of(files, is_model)) backend_set.judges_oracle = false;
  backend_set.protect(oracles::rehearsing_guard(limits_of(common.backends)), true);

  reports::Summary summary = empty_summary(common);
  for (const fuzz::Subject& subject : backend_set.judged())
    summary.outcome.records.push_back({subject.backend->declaration()});
  for (std::vector<std::string>& flags : summary.backend_flags) {
    // The seed gives the values that a file leaves out.
    if (common.seed != 0) flags.insert(flags.end(), {"--seed", std::to_string(common.seed)});
  }
  std::vector<std::string> models, case_files;
  std::ranges::partition_copy(files, std::back_inserter(models), std::back_inserter(case_files),
                              is_model);
  for (std::span rest(case_files); !rest.empty();) {
    const auto batch = rest.first(std::min(rest.size(), files_in_a_batch));
    run_files(common, batch, backend_set, summary);
    rest = rest.subspan(batch.size());
  }
  if (!models.empty()) run_models(common, model, models, backend_set, summary);
  name_stages(common.backends, {}, summary);
  summary.outcome.elapsed = std::chrono::steady_clock::now() - start;
  return conclude(common, summary);
}

}  // namespace assay::cli

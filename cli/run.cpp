#include "assay/cli/backends.hpp"
#include "assay/cli/case_files.hpp"

namespace assay::cli {
namespace {

reports::FileOutputs outputs_of(const std::string& file, const Program& program,
                                const oracles::Execution& execution) {
  const reference::Values values = oracles::values_of(program, execution);
  reports::FileOutputs outputs{file};
  for (const std::string& output : program.outputs) {
    if (values.contains(output)) outputs.outputs.emplace_back(output, values.at(output));
  }
  return outputs;
}

void enter(fuzz::Record& record, const fuzz::Bench& bench, oracles::Backend& backend,
           const std::string& file, const Program& program, const fuzz::Trial& trial) {
  record.tally.add(program, trial.judgements);
  for (std::size_t step = 0; step < trial.judgements.size(); ++step) {
    if (!is_finding(trial.judgements[step].verdict)) continue;
    record.findings.push_back(fuzz::describe({program, step, trial.judgements[step]}, backend,
                                             bench.witnesses_for(&backend)));
    record.findings.back().case_file = file;
  }
}

}  // namespace

int run_command(const CommonOptions& common, const std::vector<std::string>& files) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<Program> programs;
  programs.reserve(files.size());
  for (const std::string& file : files) programs.push_back(load_case(file, common.seed));

  const fuzz::Bench bench = open_bench(common.backends);
  const std::vector<std::vector<fuzz::Trial>> trials = fuzz::try_programs(bench, programs);
  reports::Summary summary = empty_summary(common);
  for (std::size_t side = 0; side < trials.size(); ++side) {
    oracles::Backend& backend = *bench.judged()[side];
    fuzz::Record& record =
        summary.outcome.records.emplace_back(fuzz::Record{backend.declaration()});
    for (std::size_t i = 0; i < files.size(); ++i)
      enter(record, bench, backend, files[i], programs[i], trials[side][i]);
    // The seed gives the values that a file leaves out.
    if (common.seed != 0)
      summary.backend_flags[side].insert(summary.backend_flags[side].end(),
                                         {"--seed", std::to_string(common.seed)});
  }
  for (std::size_t i = 0; i < files.size(); ++i)
    summary.files.push_back(outputs_of(files[i], programs[i], trials[0][i].execution));
  summary.outcome.elapsed = std::chrono::steady_clock::now() - start;
  return conclude(common, summary);
}

}  // namespace assay::cli

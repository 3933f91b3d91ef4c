#include "assay/cli/models.hpp"

#include <fmt/format.h>

#include "assay/cli/backends.hpp"
#include "assay/cli/campaigns.hpp"
#include "assay/cli/output.hpp"
#include "assay/core/notation.hpp"
#include "assay/fuzz/findings/evidence.hpp"
#include "assay/oracles/processes/child_process.hpp"
#include "assay/reports/json_text.hpp"

namespace assay::cli {
namespace {

using reports::Json;

/// The Python package turns the graph into one small program for each node. It keeps their tensors
/// in files until it is sent a line.
Json read_model(oracles::ChildProcess& reader, const std::string& file) {
  const auto answer = reader.receive({std::chrono::hours(1), INT64_MAX});
  if (const auto* line = std::get_if<std::string_view>(&answer)) return Json::parse(*line);
  throw UsageError(reader.with_error_output(file + " could not be read"));
}

class ModelRun {
 public:
  ModelRun(const fuzz::BackendSet& backend_set, reports::Summary& summary)
      : backend_set_(backend_set), summary_(summary) {}

  void judge(const std::string& node, Program program) {
    for (Input& input : program.inputs) {
      if (const auto earlier = computed.find(input.name); earlier != computed.end())
        input.literal = earlier->second;
    }
    const oracles::Execution execution = backend_set_.subject->run(program);
    const std::vector<oracles::Judgement> judgements =
        oracles::Judge(program)(execution, backend_set_.subject->declaration());
    fuzz::Record& record = summary_.outcome.records.front();
    record.tally.add(program, judgements);
    const auto failed = std::ranges::find_if(judgements, is_finding, &oracles::Judgement::verdict);
    const auto open = std::ranges::find_if(
        judgements, [](const oracles::Judgement& each) { return each.verdict != Verdict::ok; });
    if (failed != judgements.end()) {
      enter(node, {program, static_cast<std::size_t>(failed - judgements.begin()), *failed});
    } else if (open != judgements.end() || execution.stop) {
      summary_.unjudged_nodes.push_back(
          node + ": " + (open != judgements.end() ? open->reason : execution.stop->message));
    }
    // After a result of the wrong form, later nodes get ONNX's own.
    if (failed != judgements.end() && !failed->mismatch) return;
    const reference::Values values = oracles::values_of(program, execution);
    for (const std::string& output : program.outputs) {
      if (values.contains(output)) computed[output] = values.at(output).dense();
    }
  }

  reference::Values computed;

 private:
  void enter(const std::string& node, const fuzz::Failure& failure) {
    fuzz::Record& record = summary_.outcome.records.front();
    fuzz::Finding finding = fuzz::describe(failure, backend_set_.judged().front(),
                                           backend_set_.witnesses_for(0), summary_.seed);
    finding.id = fmt::format("{}-{}", record.findings.size() + 1, finding.id);
    const auto is_graver = [&](const fuzz::Finding& earlier) {
      return earlier.is_grave(false) || !finding.is_grave(false);
    };
    finding.notes.insert(
        finding.notes.begin(),
        {std::ranges::any_of(record.findings, is_graver) ? "node" : "first node", node});
    ++record.tally.hits[finding.id];
    record.findings.push_back(std::move(finding));
  }

  const fuzz::BackendSet& backend_set_;
  reports::Summary& summary_;
};

}  // namespace

void run_model(const CommonOptions& common, const ModelOptions& options, const std::string& file,
               const fuzz::BackendSet& backend_set, reports::Summary& summary) {
  std::vector<std::string> arguments{"model", "--seed", std::to_string(common.seed)};
  for (const std::string& input : options.inputs) arguments.push_back("--input=" + input);
  for (const std::string& size : options.sizes) arguments.push_back("--size=" + size);
  if (common.backends.compile) arguments.emplace_back("--compile");
  arguments.insert(arguments.end(), {"--", file});
  const auto reader = oracles::connect(python_command(common.backends, arguments));
  const Json model = read_model(*reader, file);
  ModelRun run(backend_set, summary);
  for (const Json& piece : model.at("pieces")) {
    const std::string node = piece.at("node");
    try {
      if (piece.contains("case"))
        run.judge(node, parse_program(piece.at("case").get<std::string>(),
                                      model.at("folder").get<std::string>()));
      if (piece.contains("lack"))
        summary.unjudged_nodes.push_back(node + ": " + piece.at("lack").get<std::string>());
    } catch (const NotationError& error) {
      summary.unjudged_nodes.push_back(node + ": " + error.what());
    }
  }
  reader->send("");
  read_model(*reader, file);
  reports::FileOutputs& shown = summary.files.emplace_back(reports::FileOutputs{file});
  for (const Json& output : model.at("outputs")) {
    if (const auto found = run.computed.find(output.at("tensor")); found != run.computed.end())
      shown.outputs.emplace_back(output.at("name"), found->second);
  }
  place_findings(options.out.value_or(default_out), summary.outcome, true);
}

}  // namespace assay::cli

#include "assay/cli/models.hpp"

#include <fmt/format.h>

#include "assay/cli/backends.hpp"
#include "assay/cli/model_rulings.hpp"
#include "assay/cli/output.hpp"
#include "assay/core/npy.hpp"
#include "assay/fuzz/findings/evidence.hpp"
#include "assay/oracles/processes/child_process.hpp"
#include "assay/reference/work.hpp"

namespace assay::cli {
namespace {

using reports::Json;

/// The reader of a model leads. It asks for rulings, and then says which of them count for a node.
class ModelRun {
 public:
  ModelRun(const std::vector<std::string>& command, const fuzz::BackendSet& backend_set,
           reports::Summary& summary)
      : reader_(oracles::connect(command)),
        backend_set_(backend_set),
        summary_(summary),
        record_(summary.outcome.records.front()) {}

  void operator()() {
    Json request = receive();
    folder_ = request.at("folder").get<std::string>();
    for (Json reply = Json::object(); !(request = ask(reply)).contains("end");)
      reply = answer(request);
  }

 private:
  Json receive() {
    const auto line = reader_->receive({std::chrono::hours(24), INT64_MAX});
    if (const auto* text = std::get_if<std::string_view>(&line)) return Json::parse(*text);
    throw UsageError(reader_->with_error_output("the model could not be run"));
  }

  Json ask(const Json& message) {
    reader_->send(message.dump(-1, ' ', false, Json::error_handler_t::replace));
    return receive();
  }

  Json answer(const Json& request) {
    const std::string kind = request.at("kind");
    if (kind == "node")
      return kept(rule_on_node(request, folder_, record_.declaration.conventions));
    if (kind == "program") return kept(rule_on_program(request, folder_, *backend_set_.subject));
    if (kind == "graph")
      return kept(rule_on_graph(request, folder_, [&](const Json& each) { return ask(each); }));
    if (kind == "count") count(request);
    if (kind == "finding") return enter(request);
    if (kind == "report") report(request);
    return Json::object();
  }

  Json kept(Ruling ruling) {
    const oracles::Judgement& judgement = ruling.judgement;
    Json reply{{"number", rulings_.size()},
               {"verdict", name(judgement.verdict)},
               {"reason", judgement.reason},
               {"part", ruling.part}};
    if (const auto& at = judgement.mismatch) {
      reply["mismatch"] = {
          {"result", at->result},
          {"element", at->element},
          {"truth", fmt::format("{}", static_cast<double>(at->truth.value.real()))},
          {"allowance", fmt::format("{}", double(at->truth.allowance()))}};
    }
    if (!ruling.steps.empty()) record_.tally.add(ruling.program, ruling.steps);
    if (!is_finding(judgement.verdict)) ruling = {judgement};
    rulings_.push_back(std::move(ruling));
    return reply;
  }

  /// The reader gives the verdict itself where nothing was compared, or another formula excuses it.
  Ruling ruling_in(const Json& request) const {
    const Json& given = request.at("ruling");
    Ruling ruling = given.at("number").is_null() ? Ruling{} : rulings_.at(given.at("number"));
    ruling.judgement.verdict = *std::ranges::find(
        all_verdicts, given.at("verdict").get<std::string>(), [](Verdict v) { return name(v); });
    ruling.judgement.reason = given.at("reason");
    return ruling;
  }

  void count(const Json& request) {
    const oracles::Judgement judgement = ruling_in(request).judgement;
    const std::string op = request.at("op");
    record_.tally.add({op, request.at("dtype"), "value"}, "", judgement);
    if (request.at("sampled")) ++record_.tally.sampled[op];
    if (judgement.verdict == Verdict::ok && judgement.open_elements > 0)
      record_.tally.open_elements[op] += judgement.open_elements;
  }

  fuzz::Finding finding_of(const Json& request) const {
    const Ruling ruling = ruling_in(request);
    if (!ruling.steps.empty()) {
      return fuzz::describe({ruling.program, ruling.part, ruling.judgement},
                            backend_set_.judged().front(), backend_set_.witnesses_for(0),
                            summary_.seed);
    }
    fuzz::Finding finding =
        fuzz::describe(ruling.judgement, request.at("element").get<std::string>(),
                       fuzz::Origin::now(summary_.seed, record_.declaration));
    finding.op = request.at("op");
    finding.dtype = request.at("dtype");
    finding.id = fmt::format("{}-{}", finding.op, name(finding.verdict));
    finding.program = request.at("text");
    finding.step_text = request.at("element");
    finding.steps = request.at("nodes").get<std::int64_t>();
    finding.case_file = request.at("file");
    for (const Json& witness : request.at("witnesses"))
      finding.answers.push_back({witness.at(0), witness.at(1)});
    return finding;
  }

  Json enter(const Json& request) {
    fuzz::Finding finding = finding_of(request);
    finding.id = fmt::format("{}-{}", request.at("number").get<int>(), finding.id);
    const auto notes = request.at("notes").get<decltype(finding.notes)>();
    finding.notes.insert(finding.notes.begin(), notes.begin(), notes.end());
    ++record_.tally.hits[finding.id];
    record_.findings.push_back(std::move(finding));
    return Json::object();
  }

  void report(const Json& request) {
    for (const Json& line : request.at("unjudged")) summary_.unjudged_nodes.push_back(line);
    for (const Json& line : request.at("notes")) summary_.notes.push_back(line);
    reports::FileOutputs& shown =
        summary_.files.emplace_back(reports::FileOutputs{request.at("file")});
    for (const auto& [output, file] : request.at("outputs").items()) {
      const std::string name = file;
      shown.outputs.emplace_back(
          output, read_npy_file(folder_ / name, INT64_MAX, name.ends_with(".bf16.npy")));
    }
    unaccepted_ += request.at("unaccepted").get<std::int64_t>();
    if (unaccepted_ > 0)
      summary_.inconclusive =
          fmt::format("{} left unjudged that --accept does not name",
                      unaccepted_ == 1 ? "one part is" : fmt::format("{} parts are", unaccepted_));
    rulings_.clear();
  }

  std::unique_ptr<oracles::ChildProcess> reader_;
  const fuzz::BackendSet& backend_set_;
  reports::Summary& summary_;
  fuzz::Record& record_;
  std::filesystem::path folder_;
  std::vector<Ruling> rulings_;
  std::int64_t unaccepted_ = 0;
};

}  // namespace

void run_models(const CommonOptions& common, const ModelOptions& options,
                const std::vector<std::string>& files, const fuzz::BackendSet& backend_set,
                reports::Summary& summary) {
  const BackendOptions& backends = common.backends;
  const std::string out = options.out.value_or(default_out);
  std::vector<std::string> arguments{"model", fmt::format("--seed={}", common.seed), "--out=" + out,
                                     fmt::format("--max-work={}", reference::work_limit()),
                                     fmt::format("--timeout={}", backends.timeout.value_or(300))};
  for (const auto& [flag, values] : {std::pair("--input=", &options.inputs),
                                     {"--size=", &options.sizes},
                                     {"--accept=", &options.accepted},
                                     {"--model=", &files}}) {
    for (const std::string& value : *values) arguments.push_back(flag + value);
  }
  if (backends.compile) arguments.emplace_back("--compile");
  if (backends.device) arguments.push_back("--device=" + *backends.device);
  if (backend_set.subject->declaration().capabilities.contains("onnx"))
    arguments.emplace_back("--takes-onnx");
  arguments.insert(arguments.end(), {"--", backends.backend});
  ModelRun(python_command(backends, arguments), backend_set, summary)();
  place_findings(out, summary.outcome, true);
}

}  // namespace assay::cli

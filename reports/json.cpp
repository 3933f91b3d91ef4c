#include "assay/reports/json.hpp"

#include <cmath>

#include "assay/fuzz/causes/profile.hpp"
#include "assay/reports/declaration.hpp"
#include "assay/reports/json_text.hpp"
#include "assay/reports/phrases.hpp"
#include "assay/reports/terminal.hpp"

namespace assay::reports {
namespace {

Json verdicts_json(const fuzz::Counts& counts) {
  Json json;
  for (const Verdict verdict : all_verdicts) json[std::string(name(verdict))] = counts[verdict];
  return json;
}

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json rate_json(const std::optional<fuzz::Rate>& rate) {
  return rate ? Json({{"failures", rate->failures}, {"runs", rate->runs}}) : Json();
}

Json known_json(const std::optional<fuzz::KnownDefect>& known) {
  if (!known) return nullptr;
  return {{"name", known->name},
          {"summary", known->summary},
          {"versions", known->versions},
          {"thread", text_or_null(known->thread)}};
}

Json causes_json(const Summary& summary, std::size_t side) {
  Json causes = Json::array();
  if (side >= summary.outcome.records.size()) return causes;
  for (const fuzz::Cause cause : open_causes(summary.outcome.records[side])) {
    std::vector<std::string> ids;
    for (const fuzz::Finding& finding : cause) ids.push_back(finding.id);
    const fuzz::Finding& first = cause.front();
    causes.push_back({{"id", first.id},
                      {"ids", ids},
                      {"harm", fuzz::harm_of(first)},
                      {"mistake", text_or_null(first.mistake)},
                      {"known", known_json(first.known)}});
  }
  return causes;
}

Json related_json(const fuzz::Finding& finding) {
  return {{"id", finding.id},
          {"case_file", finding.case_file},
          {"verdict", name(finding.verdict)},
          {"law", text_or_null(finding.law)},
          {"op", text_or_null(finding.op)},
          {"mode", text_or_null(finding.mode)},
          {"dtype", text_or_null(finding.dtype)},
          {"harm", fuzz::harm_of(finding)}};
}

Json finding_json(const Summary& summary, std::size_t side, const fuzz::Finding& finding) {
  Json answers = Json::object();
  for (const auto& [backend, text] : finding.answers) answers[backend] = text;
  Json related = Json::array();
  for (const fuzz::Finding& each : finding.related) related.push_back(related_json(each));
  const auto& worst = finding.worst;
  const auto layer =
      std::ranges::find(finding.notes, "layer", &std::pair<std::string, std::string>::first);
  return {{"id", finding.id},
          {"verdict", name(finding.verdict)},
          {"status", name(finding.status)},
          {"accepted", value_or_null(finding.accepted)},
          {"law", text_or_null(finding.law)},
          {"op", text_or_null(finding.op)},
          {"layer", layer == finding.notes.end() ? Json() : Json(layer->second)},
          {"mode", text_or_null(finding.mode)},
          {"dtype", text_or_null(finding.dtype)},
          {"steps", value_or_null(finding.steps)},
          {"elements", value_or_null(finding.elements)},
          {"case_file", finding.case_file},
          {"reason", finding.reason},
          {"true", worst ? Json(worst->truth) : Json()},
          {"allowance", worst ? Json(worst->allowance) : Json()},
          {"ulps", worst ? Json(worst->ulps) : Json()},
          {"answers", answers},
          {"hits", summary.hits(side, finding)},
          {"related", related},
          {"notes", finding.notes},
          {"symptom", name(finding.profile.symptom)},
          {"inputs", name(finding.profile.reach)},
          {"traits", finding.profile.features},
          {"harm", fuzz::harm_of(finding)},
          {"ordinary", rate_json(finding.ordinary)},
          {"mistake", text_or_null(finding.mistake)},
          {"known", known_json(finding.known)},
          {"cause", finding.cause},
          {"first_bad", text_or_null(finding.first_bad)},
          {"last_bad", text_or_null(finding.last_bad)},
          {"rate", rate_json(finding.rate)},
          {"internal", finding.is_internal},
          {"script_reproduces", value_or_null(finding.script_reproduces)},
          {"program", finding.program},
          {"replay", summary.replay_command(side, finding)},
          {"seed", finding.origin.seed},
          {"backend", finding.origin.backend},
          {"backend_version", finding.origin.backend_version},
          {"cpu_features", finding.origin.cpu_features},
          {"assay_version", finding.origin.assay_version}};
}

/// Those that are open and not accepted, or the others.
enum class Listing { findings, accepted, closed };

Json findings_json(const Summary& summary, std::size_t side, Listing listing = Listing::findings) {
  Json findings = Json::array();
  if (side >= summary.outcome.records.size()) return findings;
  for (const fuzz::Finding& finding : summary.outcome.records[side].findings) {
    const Listing place = !finding.is_open() ? Listing::closed
                          : finding.accepted ? Listing::accepted
                                             : Listing::findings;
    if (place != listing) continue;
    findings.push_back(finding_json(summary, side, finding));
    // A baseline and a store hold each case by itself, and programs look theirs up here.
    if (listing == Listing::findings) continue;
    for (const fuzz::Finding& each : finding.related)
      findings.push_back(finding_json(summary, side, each));
  }
  return findings;
}

Json changes_json(const std::optional<Changes>& changes) {
  if (!changes) return nullptr;
  return {{"appeared", changes->appeared},
          {"gone", changes->gone},
          {"fixed", changes->fixed},
          {"not_met", changes->not_met},
          {"replay_fails", changes->failing},
          {"not_replayed", value_or_null(changes->obstacle)},
          {"altered", changes->altered},
          {"newly_judged", changes->newly_judged},
          {"no_longer_judged", changes->no_longer_judged}};
}

Json record_json(const fuzz::Record& record) {
  const Conventions& conventions = record.declaration.conventions;
  Json coverage = Json::array();
  for (const auto& [cell, counts] : record.tally.coverage) {
    coverage.push_back({{"law", nullptr},
                        {"op", cell.op},
                        {"dtype", text_or_null(cell.dtype)},
                        {"mode", cell.mode},
                        {"verdicts", verdicts_json(counts)}});
  }
  for (const auto& [law, counts] : record.tally.laws) {
    coverage.push_back({{"law", law},
                        {"op", nullptr},
                        {"dtype", nullptr},
                        {"mode", nullptr},
                        {"verdicts", verdicts_json(counts)}});
  }
  return {{"backend",
           {{"name", record.declaration.name},
            {"version", record.declaration.version},
            {"flushes_subnormals", conventions.flushes_subnormals},
            {"accumulates_in_16_bits", conventions.accumulates_in_16_bits},
            {"function_ulps", conventions.function_ulps},
            {"promotion", conventions.numpy_promotion ? "numpy" : "pytorch"},
            {"fuses", record.declaration.fuses},
            {"excluded", is_kernel(record) ? std::vector<std::string>{}
                                           : exclusion_phrases(record.declaration)}}},
          {"cases", record.tally.cases},
          {"verdicts", verdicts_json(record.tally.verdicts)},
          {"not_reached", record.tally.not_reached},
          {"unsupported", record.tally.unsupported},
          {"undecided", record.tally.undecided},
          {"sampled", record.tally.sampled},
          {"open_elements", record.tally.open_elements},
          {"compiled_steps", record.tally.compiled_steps},
          {"pairs", {{"decided", record.pair_share().first}, {"all", record.pair_share().second}}},
          {"leaks", record.tally.leaks},
          {"labels", record.tally.labels},
          {"coverage", coverage}};
}

Json element_json(DType dtype, const Number& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return *whole;
  if (is_floating(dtype) && std::isfinite(as_double(value))) return as_double(value);
  return element_text(dtype, value);
}

Json outputs_json(const FileOutputs& file) {
  Json outputs = Json::object();
  for (const auto& [output, literal] : file.outputs) {
    Json values = Json::array();
    for (const Number& value : literal.values())
      values.push_back(element_json(literal.dtype, value));
    outputs[output] = {
        {"dtype", name(literal.dtype)}, {"shape", literal.shape}, {"values", values}};
  }
  return outputs;
}

}  // namespace

std::string json_report(const Summary& summary) { return json_text(summary_json(summary)); }

Json summary_json(const Summary& summary) {
  const fuzz::Outcome& outcome = summary.outcome;
  Json json = record_json(outcome.records.front());
  json["findings"] = findings_json(summary, 0);
  json["accepted_findings"] = findings_json(summary, 0, Listing::accepted);
  json["closed_findings"] = findings_json(summary, 0, Listing::closed);
  json["baseline"] = {{"fixed", summary.review.fixed},
                      {"unjudged", summary.review.unjudged},
                      {"still_failing", summary.review.still_failing},
                      {"worse", summary.review.worse},
                      {"notes", summary.review.notes}};
  json["unjudged_nodes"] = summary.unjudged_nodes;
  for (const fuzz::WorstError& each : summary.worst_errors) {
    json["worst_errors"].push_back({{"op", each.op},
                                    {"dtype", each.dtype},
                                    {"verdict", name(each.verdict)},
                                    {"values", each.values},
                                    {"ulps", each.ulps},
                                    {"at", each.at}});
  }
  json["missing_shards"] = summary.missing_shards;
  json["never_decided"] = summary.never_decided();
  json["lost_coverage"] = summary.lost_coverage;
  json["changes"] = changes_json(summary.changes);
  json["oracle"] = outcome.records.size() > 1 ? record_json(outcome.records[1]) : Json();
  json["oracle_findings"] = findings_json(summary, 1);
  json["causes"] = causes_json(summary, 0);
  json["oracle_causes"] = causes_json(summary, 1);
  json["not_generated"] = outcome.not_generated;
  json["worker_deaths"] = outcome.worker_deaths;
  json["lost_blocks"] = outcome.lost_blocks;
  json["interrupted"] = summary.interrupted;
  json["seed"] = summary.seed;
  json["text"] = terminal_report(summary);
  json["seconds"] = outcome.elapsed.count();
  json["seconds_shrinking"] = outcome.shrinking.count();
  const fuzz::CaseCost& slowest = outcome.slowest;
  json["slowest_case"] = slowest.what.empty()
                             ? Json()
                             : Json{{"what", slowest.what},
                                    {"block", slowest.block},
                                    {"seconds", slowest.whole.count()},
                                    {"seconds_shrinking", slowest.shrinking.count()}};
  for (const FileOutputs& file : summary.files) {
    json["outputs"] = outputs_json(file);
    json["files"].push_back({{"file", file.file}, {"outputs", outputs_json(file)}});
  }
  return json;
}

}  // namespace assay::reports

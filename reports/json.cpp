#include "assay/reports/json.hpp"

#include <cmath>

#include "assay/reports/declaration.hpp"
#include "assay/reports/json_text.hpp"
#include "assay/reports/terminal.hpp"

namespace assay::reports {
namespace {

Json verdicts_json(const fuzz::Counts& counts) {
  Json json;
  for (const Verdict verdict : all_verdicts) json[std::string(name(verdict))] = counts[verdict];
  return json;
}

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json finding_json(const Summary& summary, std::size_t side, const fuzz::Finding& finding) {
  const fuzz::Failure& failure = finding.failure;
  const oracles::Judgement& judgement = failure.judgement;
  Json answers = Json::object();
  for (const auto& [backend, text] : finding.answers) answers[backend] = text;
  return {{"id", finding.id},
          {"verdict", name(finding.verdict())},
          {"law", failure.law_case ? Json(failure.law_case->law()) : Json()},
          {"op", text_or_null(finding.op())},
          {"mode", text_or_null(finding.mode())},
          {"dtype", judgement.dtype ? Json(name(*judgement.dtype)) : Json()},
          {"steps", failure.is_program() ? Json(finding.operator_steps()) : Json()},
          {"elements", failure.is_program() ? Json(finding.largest_input()) : Json()},
          {"case_file", finding.case_file},
          {"reason", judgement.reason},
          {"true", judgement.mismatch ? Json(truth_text(*judgement.mismatch)) : Json()},
          {"allowance", judgement.mismatch
                            ? Json(static_cast<double>(judgement.mismatch->truth.allowance()))
                            : Json()},
          {"answers", answers},
          {"hits", finding.hits},
          {"program", failure.text()},
          {"replay", summary.replay_command(side, finding)}};
}

Json findings_json(const Summary& summary, std::size_t side) {
  Json findings = Json::array();
  if (side >= summary.outcome.records.size()) return findings;
  for (const fuzz::Finding& finding : summary.outcome.records[side].findings)
    findings.push_back(finding_json(summary, side, finding));
  return findings;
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
            {"excluded", exclusion_phrases(record.declaration)}}},
          {"cases", record.tally.cases},
          {"verdicts", verdicts_json(record.tally.verdicts)},
          {"not_reached", record.tally.not_reached},
          {"unsupported", record.tally.unsupported},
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

std::string json_report(const Summary& summary) {
  const fuzz::Outcome& outcome = summary.outcome;
  Json json = record_json(outcome.records.front());
  json["findings"] = findings_json(summary, 0);
  json["oracle"] = outcome.records.size() > 1 ? record_json(outcome.records[1]) : Json();
  json["oracle_findings"] = findings_json(summary, 1);
  json["not_generated"] = outcome.not_generated;
  json["seed"] = summary.seed;
  json["text"] = terminal_report(summary);
  json["seconds"] = outcome.elapsed.count();
  for (const FileOutputs& file : summary.files) {
    json["outputs"] = outputs_json(file);
    json["files"].push_back({{"file", file.file}, {"outputs", outputs_json(file)}});
  }
  return json_text(json);
}

}  // namespace assay::reports

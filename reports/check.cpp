#include "assay/reports/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "assay/checking/cures.hpp"
#include "assay/reports/gradcheck.hpp"
#include "assay/reports/json.hpp"
#include "assay/reports/json_text.hpp"
#include "assay/reports/layers.hpp"
#include "assay/reports/phrases.hpp"
#include "assay/reports/suggestion.hpp"

namespace assay::reports {
namespace {

gradcheck::Outcome outcome_of_kernel(const Summary& summary) {
  const int status = summary.exit_status();
  return status == 0   ? gradcheck::Outcome::pass
         : status == 1 ? gradcheck::Outcome::fail
                       : gradcheck::Outcome::inconclusive;
}

std::string trial_block(const Summary& summary, const fuzz::Finding& finding) {
  Rows rows = evidence(finding);
  if (!finding.python.empty())
    rows.emplace_back(
        "script",
        one_line(std::filesystem::path(finding.case_file).replace_extension(".py").string()));
  rows.emplace_back("replay", one_line(summary.replay_command(0, finding)));
  std::string text = heading(summary, 0, finding) + "\n";
  for (const auto& [label, value] : rows) text += fmt::format("  {:<11} {}\n", label, value);
  return text + "\n";
}

/// Rounded up, so that it stays true.
std::string percent_text(double share) {
  const double step = std::pow(10.0, std::floor(std::log10(100 * share)) - 1);
  return fmt::format("{:.3g}%", std::ceil(100 * share / step) * step);
}

std::string claims_text(const checking::Coverage& coverage) {
  std::string text;
  if (!coverage.largest().empty())
    text += fmt::format("The largest sizes that passed, each in some trial: {}.\n",
                        coverage.largest().text());
  const auto shown = coverage.sensitivity();
  if (!shown) return text;
  return text +
         fmt::format(
             "{} too large or too small by {} would have shown. {}\n",
             coverage.is_of_layers() ? "Tried in one layer of each kind, all elements of a result"
                                     : "All elements",
             percent_text(shown->scale),
             shown->scatter < 1
                 ? fmt::format("Errors of both signs would have shown from {} of a result's size.",
                               percent_text(shown->scatter))
                 : "Errors of both signs might not have.");
}

Json layers_json(std::span<const checking::LayerRow> rows) {
  const auto of = [](const std::optional<oracles::Deviation>& each) {
    return each ? Json{{"error", each->seen}, {"allowed", each->allowed}} : Json();
  };
  Json list = Json::array();
  for (const checking::LayerRow& row : rows) {
    list.push_back({{"layer", row.name},
                    {"own_code", row.is_own_code},
                    {"verdict", name(row.verdict)},
                    {"same_bits", row.has_same_bits},
                    {"output", of(row.deviations.output)},
                    {"derivative", of(row.deviations.derivative)}});
  }
  return list;
}

std::optional<gradcheck::Discrepancy> discrepancy_of(const fuzz::Finding& finding) {
  if (!finding.worst) return std::nullopt;
  gradcheck::Discrepancy found{finding.step_text,
                               finding.worst->name.substr(finding.step_text.size()),
                               "",
                               std::strtod(finding.answers.front().text.c_str(), nullptr),
                               std::strtod(finding.worst->truth.c_str(), nullptr),
                               finding.worst->allowance};
  for (const auto& [label, text] : finding.notes)
    if (label != "layer")
      (label == "needs" || label == "seen with" ? found.context : found.patterns.emplace_back()) =
          text;
  return found;
}

}  // namespace

std::string check_text(const Summary& summary, const checking::Coverage& coverage) {
  const fuzz::Record& kernel = summary.outcome.records.front();
  std::string text;
  std::string curable;
  for (const fuzz::Finding& finding : kernel.findings) {
    if (finding.is_open() && !finding.accepted)
      (checking::has_cure(finding) ? curable : text) += trial_block(summary, finding);
  }
  if (!curable.empty()) {
    text +=
        "What follows needs a write, a dtype, a layout or values that the maker did not show.\n\n" +
        curable + suggestion_text(coverage, summary.backend_flags.empty(), text.empty());
  }
  text += layers_text(summary);
  for (const auto& [title, items, fails] : remarks(summary)) {
    text += title + ":\n";
    for (const std::string& item : items) text += "  " + one_line(item) + "\n";
  }
  for (const std::string& line : reason_lines(kernel.tally, 3)) text += clipped(line) + "\n";
  const int status = summary.exit_status();
  if (status == 0) text += claims_text(coverage);
  if (summary.interrupted) text += "Interrupted.\n";
  if (status == 3)
    text +=
        (summary.inconclusive.empty() ? conclusion(summary)
                                      : "No pass, since " + one_line(summary.inconclusive) + ".") +
        "\n";
  return text + fmt::format("{}: {}, after {}: {}.\n", one_line(kernel.declaration.name),
                            status == 0   ? "pass"
                            : status == 1 ? "fail"
                                          : "inconclusive",
                            counted(kernel.tally.cases, "trial"), verdicts_text(kernel));
}

std::string check_json(const Summary& summary, const checking::Coverage& coverage) {
  const fuzz::Record& kernel = summary.outcome.records.front();
  gradcheck::Result result{.title = "against the reference",
                           .outcome = outcome_of_kernel(summary),
                           .reason = summary.inconclusive,
                           .notes = summary.notes};
  const auto shown = coverage.sensitivity();
  if (shown) result.sensitivity = shown->scale;
  std::ranges::move(reason_lines(kernel.tally, 3), std::back_inserter(result.notes));
  const auto first = std::ranges::find_if(
      kernel.findings, [&](const fuzz::Finding& each) { return summary.fails(each); });
  if (first != kernel.findings.end()) {
    result.reason = first->reason;
    result.discrepancy = discrepancy_of(*first);
  }
  Json json = summary_json(summary);
  json.update(
      gradcheck_json({kernel.declaration.name, result.outcome, {result}, kernel.tally.cases}));
  json["checks"][0]["sensitivity_to_scatter"] = shown ? Json(shown->scatter) : Json();
  json["largest_sizes"] =
      std::map<std::string, std::int64_t>(coverage.largest().begin(), coverage.largest().end());
  if (!summary.layers.empty()) json["layers"] = layers_json(summary.layers);
  if (!coverage.suggestion().empty())
    json["suggestion"] = {{"python", suggested_keywords(coverage)},
                          {"flags", suggested_flags(coverage)}};
  json["text"] = check_text(summary, coverage);
  return json_text(json);
}

}  // namespace assay::reports

#include "assay/reports/gradcheck.hpp"

#include <fmt/format.h>

#include "assay/reports/excerpt.hpp"
#include "assay/reports/json_text.hpp"
#include "assay/reports/text.hpp"

namespace assay::reports {
namespace {

using gradcheck::Discrepancy;
using gradcheck::Result;

std::string_view name(gradcheck::Outcome outcome) {
  return std::array{"pass", "inconclusive", "fail"}[static_cast<std::size_t>(outcome)];
}

std::string row(std::string_view label, std::string_view text) {
  return fmt::format("  {:<12} {}\n", label, one_line(text));
}

std::string discrepancy_text(const Discrepancy& found) {
  std::string text =
      row("at", found.leaf + found.element + (found.context.empty() ? "" : ", " + found.context)) +
      row("given", fmt::format("{:.9g}", found.given)) +
      row("expected", fmt::format("{:.9g}", found.expected)) +
      row("difference", fmt::format("{:.3g}", found.given - found.expected)) +
      row("uncertainty", fmt::format("{:.2g}", found.uncertainty));
  for (const std::string& pattern : found.patterns) text += row("pattern", pattern);
  return text;
}

std::string result_text(const Result& result) {
  std::string text = fmt::format("{}: {}\n", name(result.outcome), result.title);
  for (const std::string_view line : lines_of(result.reason)) text += "  " + one_line(line) + "\n";
  if (result.discrepancy) text += discrepancy_text(*result.discrepancy);
  if (result.outcome == gradcheck::Outcome::pass && result.sensitivity)
    text += fmt::format("  an error of {:.2g}% would have shown\n", 100 * *result.sensitivity);
  for (const std::string& note : result.notes) text += row("note", note);
  return text;
}

Json number_json(double value) {
  return std::isfinite(value) ? Json(value) : Json(number_text(value));
}

Json result_json(const Result& result) {
  Json json{{"title", result.title},
            {"verdict", name(result.outcome)},
            {"reason", result.reason.empty() ? Json() : Json(result.reason)},
            {"sensitivity", result.sensitivity ? Json(*result.sensitivity) : Json()},
            {"failure", nullptr},
            {"notes", result.notes}};
  if (const auto& found = result.discrepancy) {
    json["failure"] = {{"leaf", found->leaf},
                       {"element", found->element},
                       {"context", found->context},
                       {"given", number_json(found->given)},
                       {"expected", number_json(found->expected)},
                       {"uncertainty", found->uncertainty},
                       {"patterns", found->patterns}};
  }
  return json;
}

}  // namespace

std::string gradcheck_text(const gradcheck::Report& report) {
  std::string text;
  for (const Result& result : report.results) text += result_text(result);
  return text + fmt::format("{}: {}, after {} evaluations.\n", one_line(report.function),
                            name(report.outcome), report.evaluations);
}

Json gradcheck_json(const gradcheck::Report& report) {
  Json json{{"function", report.function},
            {"verdict", name(report.outcome)},
            {"evaluations", report.evaluations},
            {"checks", Json::array()},
            {"text", gradcheck_text(report)}};
  for (const Result& result : report.results) json["checks"].push_back(result_json(result));
  return json;
}

}  // namespace assay::reports

#include "assay/mutants/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/reports/json_text.hpp"

namespace assay::mutants {
namespace {

using reports::Json;
using reports::value_or_null;
using Scores = std::vector<Score>;
using Figure = std::optional<std::int64_t>;

Figure cases_of(const Score& score) { return score.finding ? Figure(score.cases) : std::nullopt; }
Figure steps_of(const Score& score) { return score.finding ? score.finding->steps : std::nullopt; }
Figure elements_of(const Score& score) {
  return score.finding ? score.finding->elements : std::nullopt;
}

std::int64_t with_finding(const Scores& scores) {
  return std::ranges::count_if(scores, [](const Score& each) { return each.finding.has_value(); });
}

std::int64_t usual(const Scores& scores, bool fails) {
  return std::ranges::count(scores, std::optional(fails), &Score::fails_usual_test);
}

/// The upper of two.
Figure median(const Scores& scores, Figure (*figure_of)(const Score&)) {
  std::vector<std::int64_t> figures;
  for (const Score& score : scores) {
    if (const Figure figure = figure_of(score)) figures.push_back(*figure);
  }
  std::ranges::sort(figures);
  return figures.empty() ? Figure() : figures[figures.size() / 2];
}

std::string or_dash(Figure figure) { return figure ? std::to_string(*figure) : "-"; }

Json json_of(const Scores& scores, const char* outcome) {
  Json all = Json::array();
  for (const Score& score : scores) {
    all.push_back({{"name", score.mutant->name()},
                   {"kind", score.mutant->kind},
                   {outcome, score.finding.has_value()},
                   {"cases", score.cases},
                   {"steps", value_or_null(steps_of(score))},
                   {"elements", value_or_null(elements_of(score))},
                   {"verdict", score.finding ? Json(name(score.finding->verdict)) : Json()},
                   {"program", score.finding ? Json(score.finding->program) : Json()},
                   {"usual_test_fails", value_or_null(score.fails_usual_test)}});
  }
  return all;
}

std::string table_of(const Scores& scores, const char* title, const char* found,
                     const char* not_found) {
  if (scores.empty()) return "";
  constexpr const char* row = "{:<40} {:<20} {:<7} {:>5} {:>5} {:>8}  {}\n";
  std::string text =
      fmt::format(row, title, "kind", "gate", "cases", "steps", "elements", "usual test");
  for (const Score& score : scores) {
    const char* usual_outcome = score.fails_usual_test == true ? found : not_found;
    text += fmt::format(row, score.mutant->name(), score.mutant->kind,
                        score.finding ? found : not_found, score.cases, or_dash(steps_of(score)),
                        or_dash(elements_of(score)), score.fails_usual_test ? usual_outcome : "-");
  }
  return text + "\n";
}

}  // namespace

bool Report::passes() const {
  return with_finding(variants) == 0 && 50 * with_finding(faults) >= 49 * std::ssize(faults);
}

std::string Report::text() const {
  std::string text = table_of(faults, "fault", "caught", "MISSED") +
                     table_of(variants, "variant", "ALARM", "quiet");
  for (const Score& score : variants) {
    if (score.finding)
      text += fmt::format("False alarm on {}:\n{}\n", score.mutant->name(), score.finding->program);
  }
  if (usual(faults, true) + usual(faults, false) + usual(variants, true) + usual(variants, false) ==
      0) {
    return text + fmt::format(
                      "Caught {} of {} faults, in a median of {} cases.\nFalse alarms on {} right "
                      "variants: {}.\n",
                      with_finding(faults), faults.size(), or_dash(median(faults, cases_of)),
                      variants.size(), with_finding(variants));
  }
  return text + fmt::format(
                    "Caught {} of {} faults. Medians: {} cases, {} steps, {} elements.\n"
                    "The usual test catches {} of the {} that it can reach.\n"
                    "False alarms on {} right variants: {}. The usual test raises {}.\n",
                    with_finding(faults), faults.size(), or_dash(median(faults, cases_of)),
                    or_dash(median(faults, steps_of)), or_dash(median(faults, elements_of)),
                    usual(faults, true), usual(faults, true) + usual(faults, false),
                    variants.size(), with_finding(variants), usual(variants, true));
}

std::string Report::json() const {
  return reports::json_text({{"planted", faults.size()},
                             {"caught", with_finding(faults)},
                             {"caught_by_usual_test", usual(faults, true)},
                             {"median_cases", value_or_null(median(faults, cases_of))},
                             {"median_steps", value_or_null(median(faults, steps_of))},
                             {"median_elements", value_or_null(median(faults, elements_of))},
                             {"false_alarms", with_finding(variants)},
                             {"faults", json_of(faults, "caught")},
                             {"variants", json_of(variants, "false_alarm")}});
}

}  // namespace assay::mutants

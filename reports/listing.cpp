#include "assay/reports/listing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "assay/reports/declaration.hpp"
#include "assay/reports/json_text.hpp"
#include "assay/reports/text.hpp"

namespace assay::reports {
namespace {

std::vector<std::string_view> names_of(const std::vector<DType>& dtypes) {
  std::vector<std::string_view> names;
  names.reserve(dtypes.size());
  for (const DType dtype : dtypes) names.push_back(name(dtype));
  return names;
}

/// Neighbouring modes with the same dtypes share an entry: "value: f32 i64; vjp jvp: f32".
std::string support_text(const fuzz::Support& support) {
  std::string text;
  for (std::size_t i = 0; i < support.size(); ++i) {
    text += support[i].first;
    const bool is_last = i + 1 == support.size();
    if (is_last || support[i + 1].second != support[i].second) {
      text +=
          fmt::format(": {}{}", fmt::join(names_of(support[i].second), " "), is_last ? "" : ";");
    }
    if (!is_last) text += ' ';
  }
  return text.empty() ? "unsupported" : text;
}

}  // namespace

std::string operators_text(std::span<const ListedOperator> listed) {
  std::string text;
  for (const auto& [op, support] : listed) {
    text +=
        fmt::format("{:<20} {}\n", op->name,
                    support ? support_text(*support) : signature_text(*op).substr(op->name.size()));
  }
  return text;
}

std::string operators_json(std::span<const ListedOperator> listed) {
  auto all = nlohmann::ordered_json::array();
  for (const auto& [op, support] : listed) {
    nlohmann::ordered_json entry{
        {"name", op->name},
        {"signature", signature_text(*op)},
        {"pytorch",
         {{"function", op->python_name()}, {"takes_numbers", op->spelling.takes_numbers}}}};
    if (support) entry["modes"] = nlohmann::ordered_json::object();
    for (const auto& [mode, dtypes] : support.value_or(fuzz::Support{}))
      entry["modes"][mode] = names_of(dtypes);
    all.push_back(entry);
  }
  return nlohmann::ordered_json{{"operators", all}}.dump() + "\n";
}

std::string laws_text(std::span<const properties::Law> laws) {
  std::string text;
  for (const properties::Law& law : laws)
    text += fmt::format("{:<28} {}\n", law.name, law.statement);
  return text;
}

std::string laws_json(std::span<const properties::Law> laws) {
  auto all = nlohmann::ordered_json::array();
  for (const properties::Law& law : laws)
    all.push_back({{"name", law.name}, {"statement", law.statement}});
  return nlohmann::ordered_json{{"laws", all}}.dump() + "\n";
}

std::string adapter_text(const oracles::Declaration& backend,
                         std::span<const fuzz::AdapterTest> tests) {
  std::string text = fmt::format("{} ({})\n", one_line(backend.name), one_line(backend.version));
  for (const std::string& phrase : convention_phrases(backend))
    text += fmt::format("  declares that {}\n", phrase);
  for (const std::string& phrase : exclusion_phrases(backend))
    text += fmt::format("  excludes {}\n", phrase);
  for (const auto& [test, verdict, detail] : tests)
    text += fmt::format("{:<12}{}{}{}\n", name(verdict), test, detail.empty() ? "" : ": ",
                        one_line(detail));
  return text;
}

std::string adapter_json(const oracles::Declaration& backend,
                         std::span<const fuzz::AdapterTest> tests) {
  Json json{{"backend",
             {{"name", backend.name},
              {"version", backend.version},
              {"excluded", exclusion_phrases(backend)}}}};
  for (const auto& [test, verdict, detail] : tests)
    json["tests"].push_back({{"name", test}, {"verdict", name(verdict)}, {"detail", detail}});
  return json_text(json);
}

}  // namespace assay::reports

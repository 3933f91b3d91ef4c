// A baseline as TOML.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include <iterator>
#include "assay/core/notation.hpp"
#include "assay/fuzz/gate/baseline.hpp"
#include "assay/properties/laws/catalogue.hpp"

namespace assay::fuzz {
namespace {

/// It takes the file's name from the node.
std::runtime_error fault(const toml::source_region& where, std::string_view cause) {
  return std::runtime_error(
      fmt::format("{}:{}: {}", where.path ? *where.path : "", where.begin.line, cause));
}

void refuse_other_keys(const toml::table& table, std::initializer_list<std::string_view> known) {
  for (const auto& [key, value] : table) {
    if (std::ranges::count(known, key.str()) == 0)
      throw fault(key.source(),
                  fmt::format("unknown key {:?}; use {}", key.str(), fmt::join(known, ", ")));
  }
}

std::string read_text(const toml::table& entry, const char* key) {
  const auto text = entry[key].value<std::string>();
  if (!text || text->find_first_not_of(" \t\r\n") == std::string::npos)
    throw fault(entry.source(), fmt::format("this entry needs a `{}`, in quotes", key));
  return *text;
}

/// As assay prints it, whatever an editor did to its spaces and line ends.
std::string read_case(const toml::table& entry) {
  std::string text = read_text(entry, "case");
  std::erase(text, '\r');
  if (is_trial_text(text)) return text;
  try {
    const properties::SharedCase law_case = properties::parse_law_case(text);
    return law_case ? properties::law_case_text(*law_case) : program_text(parse_program(text));
  } catch (const NotationError& error) {
    throw fault(entry["case"].node()->source(),
                fmt::format("line {} of this case: {}", error.position.line, error.what()));
  }
}

template <class Number, std::size_t count>
std::array<Number, count> read_numbers(const toml::table& table, const char* key) {
  std::array<Number, count> numbers{};
  const toml::array* list = table[key].as_array();
  for (std::size_t i = 0; i < count; ++i) {
    const auto number =
        list != nullptr && list->size() == count ? (*list)[i].value<Number>() : std::nullopt;
    if (!(number >= 0))
      throw fault(table.source(),
                  fmt::format("`{}` must list {} numbers that are not negative", key, count));
    numbers[i] = *number;
  }
  return numbers;
}

std::optional<Defect> read_defect(const toml::table& entry) {
  if (!entry.contains("in")) return std::nullopt;
  const auto [least, most] = read_numbers<double, 2>(entry, "errors");
  std::istringstream words(entry["needs"].value_or(std::string()));
  return Defect{read_text(entry, "in"),
                {std::istream_iterator<std::string>(words), {}},
                {least, most},
                entry["cases"].value_or(std::int64_t{1})};
}

std::optional<Rate> read_rate(const toml::table& entry) {
  if (!entry.contains("flaky")) return std::nullopt;
  const auto [failures, runs] = read_numbers<std::int64_t, 2>(entry, "flaky");
  return Rate{failures, runs};
}

OperatorCounts read_counts(const toml::node& node) {
  if (!node.is_table()) throw fault(node.source(), "write it as the table [counts]");
  OperatorCounts counts;
  for (const auto& [op, row] : *node.as_table()) {
    if (!row.is_table()) throw fault(row.source(), "--update-baseline writes these rows");
    const auto [decided, steps] = read_numbers<std::int64_t, 2>(*row.as_table(), "decided");
    counts[std::string(op.str())] = {(*row.as_table())["cases"].value_or(std::string()), steps,
                                     decided,
                                     read_numbers<std::int64_t, 3>(*row.as_table(), "failed"),
                                     (*row.as_table())["marks"].value_or(std::string())};
  }
  return counts;
}

Accepted read_entry(const toml::table& entry, const toml::table& root) {
  refuse_other_keys(entry, {"id", "reason", "verdict", "ulps", "case", "in", "needs", "errors",
                            "cases", "flaky", "cause"});
  const std::string word = read_text(entry, "verdict");
  const auto* verdict =
      std::ranges::find_if(all_verdicts, [&](Verdict each) { return name(each) == word; });
  if (verdict == all_verdicts.end() || !is_finding(*verdict))
    throw fault(entry.source(), "the verdict must be wrong, imprecise, crash or fragile");
  const auto ulps = entry["ulps"].value<double>();
  if (entry.contains("ulps") && !(ulps >= 0))
    throw fault(entry.source(), "`ulps` must be a number that is not negative");
  const std::string cause = entry["cause"].value_or(std::string());
  const bool shares_reason = !entry.contains("reason") && root["causes"][cause].is_string();
  return {read_text(entry, "id"),
          shares_reason ? read_text(*root["causes"].as_table(), cause.c_str())
                        : read_text(entry, "reason"),
          *verdict,
          ulps,
          read_case(entry),
          read_defect(entry),
          read_rate(entry),
          cause};
}

Coverage read_coverage(const toml::node& node) {
  if (!node.is_table()) throw fault(node.source(), "write it as the table [coverage]");
  Coverage coverage;
  for (const auto& [subject, parts] : *node.as_table()) {
    if (!parts.is_string())
      throw fault(parts.source(), "list the modes and dtypes in one pair of quotes");
    std::istringstream words(parts.as_string()->get());
    std::vector<std::string>& listed = coverage[std::string(subject.str())];
    for (std::string word; words >> word; listed.push_back(word)) {
      if (!dtype_named(word) && std::ranges::count(all_modes, word) == 0)
        throw fault(parts.source(), fmt::format("{:?} is no mode and no dtype", word));
    }
  }
  return coverage;
}

std::string quoted(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return out.str();
}

}  // namespace

Baseline parse_baseline(std::string_view text, const std::string& file) {
  toml::table root;
  try {
    root = toml::parse(text, file);
  } catch (const toml::parse_error& error) {
    throw fault(error.source(), error.description());
  }
  const auto format = root["format"].value<std::int64_t>();
  if (!root.empty() && (!format || *format < 1 || *format > baseline_format)) {
    throw std::runtime_error(
        fmt::format("{}: this assay reads baselines that open with `format = {}`{}", file,
                    baseline_format, format > baseline_format ? ": use a newer one" : ""));
  }
  refuse_other_keys(root,
                    {"format", "backend", "version", "causes", "accepted", "coverage", "counts"});
  Baseline baseline{.backend = root["backend"].value_or(std::string()),
                    .version = root["version"].value_or(std::string())};
  if (const toml::node* counts = root.get("counts")) baseline.counts = read_counts(*counts);
  if (const toml::node* entries = root.get("accepted")) {
    if (!entries->is_array_of_tables())
      throw fault(entries->source(), "open each entry with [[accepted]]");
    for (const toml::node& entry : *entries->as_array())
      baseline.accepted.push_back(read_entry(*entry.as_table(), root));
  }
  if (const toml::node* coverage = root.get("coverage"))
    baseline.coverage = read_coverage(*coverage);
  return baseline;
}

std::string baseline_text(const Baseline& baseline) {
  std::string text = fmt::format(
      "# The findings that assay accepts. --update-baseline keeps the reasons, and no comments.\n"
      "format = {}\nbackend = {}\nversion = {}\n",
      baseline_format, quoted(baseline.backend), quoted(baseline.version));
  std::map<std::string, std::vector<std::string>> reasons;
  for (const Accepted& entry : baseline.accepted) reasons[entry.cause].push_back(entry.reason);
  std::erase_if(reasons,
                [](const auto& each) { return each.first.empty() || each.second.size() < 2; });
  if (!reasons.empty()) text += "\n# One reason for all the entries of a cause.\n[causes]\n";
  for (const auto& [cause, listed] : reasons)
    text += fmt::format("{} = {}\n", quoted(cause), quoted(listed.front()));
  for (const Accepted& entry : baseline.accepted) {
    text += fmt::format("\n[[accepted]]\nid = {}\n", quoted(entry.id));
    const bool has_cause = reasons.contains(entry.cause);
    if (has_cause) text += fmt::format("cause = {}\n", quoted(entry.cause));
    if (!has_cause || reasons[entry.cause].front() != entry.reason)
      text += fmt::format("reason = {}\n", quoted(entry.reason));
    text += fmt::format("verdict = \"{}\"\n", name(entry.verdict));
    if (entry.ulps) text += fmt::format("ulps = {:.4g}\n", *entry.ulps);
    if (const auto& defect = entry.defect) {
      text += fmt::format("in = {}\nneeds = {}\nerrors = [{:.3g}, {:.3g}]\ncases = {}\n",
                          quoted(defect->place),
                          quoted(fmt::format("{}", fmt::join(defect->traits, " "))),
                          defect->errors.least, defect->errors.most, defect->cases);
    }
    if (entry.rate)
      text += fmt::format("flaky = [{}, {}]\n", entry.rate->failures, entry.rate->runs);
    const bool fits_a_block = entry.program.find("''") == std::string::npos;
    text +=
        "case = " + (fits_a_block ? "'''\n" + entry.program + "'''" : quoted(entry.program)) + "\n";
  }
  if (!baseline.coverage.empty()) text += "\n# What the gate must go on deciding.\n[coverage]\n";
  for (const auto& [subject, parts] : baseline.coverage)
    text += fmt::format("{} = \"{}\"\n", quoted(subject), fmt::join(parts, " "));
  if (!baseline.counts.empty())
    text +=
        "\n# Steps decided of all, and those at least imprecise, at least wrong, and "
        "crashed.\n[counts]\n";
  for (const auto& [op, count] : baseline.counts) {
    text +=
        fmt::format("{} = {{ cases = {}, decided = [{}, {}], failed = [{}]{} }}\n", quoted(op),
                    quoted(count.cases), count.decided, count.steps, fmt::join(count.failed, ", "),
                    count.marks.empty() ? "" : ", marks = " + quoted(count.marks));
  }
  return text;
}

}  // namespace assay::fuzz

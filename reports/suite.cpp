#include "assay/reports/suite.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "assay/reports/page/sections.hpp"
#include "assay/reports/text.hpp"

namespace assay::reports {
namespace {

constexpr std::size_t most_suite_rows = 8;

using Cells = std::vector<std::string>;

struct SuiteTable {
  std::string title;
  Cells heads;
  std::vector<Cells> rows;
};

std::string share_text(double share) {
  if (share < 1e-4) return fmt::format("{:.1g}", share);
  return share < 0.995 ? fmt::format("{:.2g}%", 100 * share) : "100%";
}

std::string excess_text(double excess) {
  if (excess > 1e6) return "over a million times";
  return excess < 10 ? fmt::format("{:.1f} times", excess) : fmt::format("{:.0f} times", excess);
}

template <class Test>
std::vector<SuiteEntry> entries_where(const Suite& suite, const Test& test) {
  std::vector<SuiteEntry> found;
  std::ranges::copy_if(suite.entries, std::back_inserter(found), test);
  return found;
}

/// The gravest first.
std::vector<SuiteEntry> suite_findings(const Suite& suite, bool are_accepted) {
  std::vector<SuiteEntry> found = entries_where(suite, [&](const SuiteEntry& each) {
    return each.is_finding() && each.is_accepted == are_accepted;
  });
  std::ranges::stable_sort(found, std::greater(), [](const SuiteEntry& each) {
    return std::pair(each.verdict == "wrong", each.error);
  });
  return found;
}

SuiteTable findings_table(const Suite& suite, bool are_accepted) {
  SuiteTable table{are_accepted ? "Accepted by the baseline"
                                : "Wrong, though the test lets it through"};
  for (const SuiteEntry& each : suite_findings(suite, are_accepted))
    table.rows.push_back({each.verdict, each.id, each.reason});
  return table;
}

SuiteTable failures_table(const Suite& suite) {
  SuiteTable table{"Outside the test's own tolerance"};
  for (const SuiteEntry& each : suite.entries) {
    if (each.is_close || !each.has_failed) continue;
    table.rows.push_back({each.id, each.verdict == "ok" ? "rounding explains it"
                                   : each.is_wrong()    ? "rounding does not explain it"
                                                        : "not judged"});
  }
  return table;
}

/// The commonest first, each with one place where it holds.
SuiteTable reasons_table(const Suite& suite, const std::string& title, const std::string& verdict) {
  std::map<std::string, std::vector<std::string>> places;
  for (const SuiteEntry& each : suite.entries) {
    if (each.verdict == verdict) places[each.reason].push_back(each.place);
  }
  std::vector<std::pair<std::string, std::vector<std::string>>> sorted(places.begin(),
                                                                       places.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& each) { return each.second.size(); });
  SuiteTable table{title};
  for (const auto& [reason, listed] : sorted)
    table.rows.push_back({std::to_string(listed.size()), reason + ", as at " + listed.front()});
  return table;
}

SuiteTable silent_table(const Suite& suite) {
  SuiteTable table{"Passed with no comparison that assay follows (--assay-compare adds a helper)"};
  std::map<std::string, int> counts;
  for (const SuiteEntry& each : suite.entries) {
    if (each.verdict == "silent") ++counts[each.id.substr(0, each.id.find('['))];
  }
  for (const auto& [test, count] : counts) table.rows.push_back({std::to_string(count), test});
  return table;
}

/// Each line of source once for each tolerance and dtype.
SuiteTable tolerances_table(const Suite& suite) {
  std::vector<SuiteEntry> right = entries_where(suite, [](const SuiteEntry& each) {
    return each.verdict == "ok" && each.is_close && each.admitted > 0;
  });
  std::ranges::stable_sort(right, std::greater(), &SuiteEntry::admitted);
  SuiteTable table{"The loosest tolerances",
                   {"lets through", "real error", "dtype", "tolerance", "at"}};
  std::set<Cells> listed;
  for (const SuiteEntry& each : right) {
    if (listed.insert({each.place, each.tolerance, each.dtype}).second)
      table.rows.push_back({share_text(each.admitted), share_text(each.error), each.dtype,
                            each.tolerance, each.place});
  }
  return table;
}

/// All but the open findings.
std::vector<SuiteTable> suite_tables(const Suite& suite) {
  SuiteTable fixed{"In the baseline, and right now"};
  for (const std::string& id : suite.fixed) fixed.rows.push_back({id});
  return {findings_table(suite, true), fixed,
          failures_table(suite),       reasons_table(suite, "Not judged", "undecided"),
          silent_table(suite),         reasons_table(suite, "Of Triton's launches", "note"),
          tolerances_table(suite)};
}

std::string suite_counts(const Suite& suite) {
  const auto count = [&](const auto& test) {
    return std::ranges::count_if(
        suite.entries, [&](const SuiteEntry& each) { return each.is_comparison && test(each); });
  };
  const auto all = count([](const SuiteEntry&) { return true; });
  if (all == 0)
    return "No comparison was seen. --assay-compare MODULE:FUNCTION names a helper that makes "
           "them.";
  const auto right = count([](const SuiteEntry& each) { return each.verdict == "ok"; });
  const auto wrong = count([](const SuiteEntry& each) { return each.is_finding(); });
  const auto apart =
      count([](const SuiteEntry& each) { return each.is_wrong() && !each.is_close; });
  const auto silent = std::ranges::count(suite.entries, "silent", &SuiteEntry::verdict);
  return fmt::format(
      "{}: {} right, {} wrong, {}{} not judged.{}", counted(all, "comparison"), right, wrong,
      apart > 0 ? fmt::format("{} apart by the test's own tolerance too, ", apart) : "",
      all - right - wrong - apart,
      silent > 0 ? fmt::format(" {} made none.", counted(silent, "test")) : "");
}

std::string table_text(const SuiteTable& table) {
  if (table.rows.empty()) return "";
  std::vector<Cells> rows = table.rows;
  rows.resize(std::min(rows.size(), most_suite_rows));
  if (!table.heads.empty()) rows.insert(rows.begin(), table.heads);
  std::vector<std::size_t> widths(rows.front().size());
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text = table.title + ":\n";
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      text += fmt::format("  {:{}}", one_line(row[i]), widths[i]);
    text += "\n";
  }
  if (table.rows.size() > most_suite_rows)
    text += fmt::format("  and {} more, which --assay-html lists\n",
                        table.rows.size() - most_suite_rows);
  return text + "\n";
}

std::string table_markup(const SuiteTable& table) {
  if (table.rows.empty()) return "";
  const auto row_of = [](const Cells& cells, const char* tag) {
    std::string row = "<tr>";
    for (const std::string& cell : cells)
      row += fmt::format("<{0} style='text-align: left'>{1}</{0}>", tag, markup_text(cell));
    return row + "</tr>\n";
  };
  std::string page =
      "<h2>" + markup_text(table.title) + "</h2><div class='wide'><table class='values'>";
  if (!table.heads.empty()) page += row_of(table.heads, "th");
  for (const Cells& row : table.rows) page += row_of(row, "td");
  return page + "</table></div>\n";
}

}  // namespace

std::string assertion_text(const SuiteEntry& entry, const checking::Assertion& assertion,
                           const checking::AssertionVerdict& found) {
  if (found.verdict == Verdict::undecided) return "it was not judged: " + found.reason;
  if (!found.wrong)
    return fmt::format(
        "rounding explains this difference: the error is {} of the result's size, and "
        "it is the tolerance that is too tight",
        share_text(found.error));
  const oracles::WrongClaim& wrong = *found.wrong;
  const oracles::Claim& claim = assertion.claim;
  const std::size_t part = wrong.misfit.index;
  std::string text = fmt::format(
      "{}it is {} what rounding allows\n  at          {}{}, {}\n  true        {}\n  given       {}",
      !entry.is_close           ? "rounding does not explain this difference: "
      : entry.tolerance.empty() ? ""
                                : entry.tolerance + " lets this through, but ",
      std::isfinite(wrong.excess) ? excess_text(wrong.excess) : "outside", claim.name,
      claim.truth.part_name(part), wrong.reason, claim.truth.at(part), claim.given.at(part));
  for (const std::string& hint : wrong.hints) text += "\n  hint        " + hint;
  return text;
}

std::string assertion_reason(const checking::AssertionVerdict& found) {
  if (!found.wrong || !std::isfinite(found.wrong->excess)) return found.reason;
  return excess_text(found.wrong->excess) + " what rounding allows";
}

std::string suite_text(const Suite& suite) {
  std::string text = table_text(findings_table(suite, false));
  for (const SuiteTable& table : suite_tables(suite)) text += table_text(table);
  return text + suite_counts(suite) + "\n";
}

std::string suite_page(const Suite& suite) {
  const std::vector<SuiteEntry> findings = suite_findings(suite, false);
  std::string text = fmt::format(
      "<!doctype html><html lang='en'><meta charset='utf-8'><meta name='viewport' "
      "content='width=device-width, initial-scale=1'><title>assay on a suite of tests</title>"
      "<style>{}</style><h1>assay on a suite of tests</h1><p class='lead{}'>{}</p>\n{}",
      page::style, findings.empty() ? "" : " status1", markup_text(suite_counts(suite)),
      findings.empty() ? "" : "<h2>Findings</h2>");
  for (const SuiteEntry& each : findings) {
    text += fmt::format(
        "<details class='cause'><summary><span class='tag {0}'>{0}</span>{1}<span class='gist'>{2}"
        "</span></summary><pre>{3}: {4}{5}</pre></details>\n",
        markup_text(each.verdict), markup_text(each.id), markup_text(each.reason),
        markup_text(each.place), markup_text(each.text),
        each.check.empty() ? "" : "\n  fuzz it     " + markup_text(each.check));
  }
  for (const SuiteTable& table : suite_tables(suite)) text += table_markup(table);
  return text + "</html>\n";
}

}  // namespace assay::reports

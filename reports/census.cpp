#include "assay/reports/census.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/fuzz/causes/profile.hpp"

namespace assay::reports {
namespace {

/// " (24 fragile, 5 new)", without what there is none of.
std::string shares_text(std::initializer_list<std::pair<std::int64_t, const char*>> shares) {
  std::vector<std::string> parts;
  for (const auto& [count, word] : shares) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, word));
  }
  return parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", "));
}

/// A first run leaves only new findings and flaky ones.
bool was_resumed(const fuzz::Record& record) {
  const auto is_earlier = [](const fuzz::Finding& each) {
    return each.status != fuzz::Status::fresh && each.status != fuzz::Status::flaky;
  };
  return std::ranges::any_of(record.findings, [&](const fuzz::Finding& each) {
    return is_earlier(each) || std::ranges::any_of(each.related, is_earlier);
  });
}

}  // namespace

std::int64_t finding_count(const fuzz::Record& record) {
  return std::ranges::count_if(record.findings, is_outstanding);
}

std::vector<fuzz::Cause> open_causes(const fuzz::Record& record) {
  std::vector<fuzz::Cause> causes = fuzz::causes_of(record);
  std::erase_if(causes, [](fuzz::Cause cause) { return !is_outstanding(cause.front()); });
  return causes;
}

bool is_new_beside(const fuzz::Finding& finding,
                   const std::function<bool(const fuzz::Finding&)>& was_there) {
  return !was_there(finding) && std::ranges::none_of(finding.related, [&](const auto& each) {
    return was_there(each) &&
           fuzz::precedence_of(each.profile) <= fuzz::precedence_of(finding.profile);
  });
}

bool is_new(const Summary& summary, std::size_t side, const fuzz::Finding& finding) {
  if (side > 0 || !is_outstanding(finding)) return false;
  if (summary.changes) return std::ranges::count(summary.changes->appeared, finding.id) > 0;
  const fuzz::Record& record = summary.outcome.records.front();
  const auto was_there = [](const fuzz::Finding& each) {
    return each.status != fuzz::Status::fresh;
  };
  return is_new_beside(finding, was_there) && !is_kernel(record) && was_resumed(record);
}

std::vector<std::string> standing_of(const Summary& summary, std::size_t side,
                                     const fuzz::Finding& finding) {
  using enum fuzz::Status;
  if (!finding.is_open()) return {std::string(name(finding.status))};
  std::vector<std::string> words;
  if (finding.accepted) {
    words.emplace_back("accepted");
  } else if (is_new(summary, side, finding)) {
    words.emplace_back(name(fresh));
  } else if (finding.status == still_failing || (summary.changes && side == 0) ||
             std::ranges::count(finding.related, still_failing, &fuzz::Finding::status) > 0) {
    words.emplace_back(name(still_failing));
  }
  if (finding.status == flaky) words.emplace_back(name(flaky));
  return words;
}

std::string census_text(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  const std::vector<fuzz::Cause> causes = open_causes(subject);
  const auto known = std::ranges::count_if(
      causes, [](fuzz::Cause cause) { return cause.front().known.has_value(); });
  std::int64_t findings = 0, fragile = 0, fresh = 0;
  for (const fuzz::Finding& finding : subject.findings) {
    if (!is_outstanding(finding)) continue;
    ++findings;
    fragile += finding.verdict == Verdict::fragile ? 1 : 0;
    fresh += is_new(summary, 0, finding) ? 1 : 0;
  }
  const std::string text =
      counted(findings, "finding") + shares_text({{fragile, "fragile"}, {fresh, "new"}});
  if (findings == 1) return text + (known > 0 ? ", of a known defect" : "");
  return text + " with " + counted(std::ssize(causes), "cause") + shares_text({{known, "known"}});
}

bool is_kernel(const fuzz::Record& record) {
  const oracles::Declaration& subject = record.declaration;
  return !subject.name.empty() && subject.operators.empty() && subject.capabilities.empty();
}

std::string_view unit_of(const fuzz::Record& record) {
  return is_kernel(record) ? "trial" : "case";
}

std::string verdicts_text(const fuzz::Record& record) {
  const fuzz::Counts& verdicts = record.tally.verdicts;
  if (is_kernel(record))
    return fmt::format("{} judged, {} not judged, {} refused by the kernel", verdicts.decided(),
                       verdicts[Verdict::undecided], verdicts[Verdict::unsupported]);
  std::vector<std::string> counts;
  for (const Verdict verdict : all_verdicts) {
    if (!is_finding(verdict) || verdicts[verdict] > 0)
      counts.push_back(fmt::format("{} {}", verdicts[verdict], name(verdict)));
  }
  if (record.tally.not_reached > 0)
    counts.push_back(fmt::format("{} not reached", record.tally.not_reached));
  return fmt::format("steps: {}", fmt::join(counts, ", "));
}

std::string record_text(const fuzz::Record& record) {
  const auto accepted = std::ranges::count_if(
      record.findings, [](const fuzz::Finding& each) { return each.is_open() && each.accepted; });
  return fmt::format(
      "{} ({}): {}, {}{}", one_line(record.declaration.name), one_line(record.declaration.version),
      counted(record.tally.cases, unit_of(record)), counted(finding_count(record), "finding"),
      accepted > 0 ? fmt::format(" beside {} accepted", accepted) : "");
}

}  // namespace assay::reports

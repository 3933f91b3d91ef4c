#include "assay/reports/junit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/reports/phrases.hpp"

namespace assay::reports {
namespace {

struct TestCase {
  std::string group;
  std::string name;
  /// "failure", "error" or "skipped". It is empty for a pass.
  std::string result;
  std::string message;
  std::string details;
};

TestCase finding_test(const Summary& summary, const fuzz::Finding& finding) {
  if (finding.status == fuzz::Status::fixed) return {"findings", finding.id};
  std::string details = finding.program;
  for (const auto& [label, value] : evidence(finding))
    details += fmt::format("{}: {}\n", label, value);
  return {"findings", finding.id, summary.fails(finding) ? "failure" : "skipped",
          finding.accepted ? "accepted: " + *finding.accepted : heading(summary, 0, finding),
          details + "replay: " + summary.replay_command(0, finding)};
}

/// Its failures stand under `findings`.
TestCase coverage_test(const std::string& group, const std::string& name,
                       const fuzz::Counts& counts) {
  if (counts[Verdict::ok] > 0 && counts[Verdict::ok] == counts.decided()) return {group, name};
  return {group, name, "skipped",
          fmt::format("{} ok, {} failed, {} undecided, {} unsupported", counts[Verdict::ok],
                      counts.decided() - counts[Verdict::ok], counts[Verdict::undecided],
                      counts[Verdict::unsupported])};
}

std::vector<TestCase> tests_of(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  std::vector<TestCase> tests;
  tests.reserve(subject.findings.size());
  for (const fuzz::Finding& finding : subject.findings)
    tests.push_back(finding_test(summary, finding));
  for (const Remark& remark : remarks(summary)) {
    if (!remark.fails) continue;
    for (const std::string& item : remark.items)
      tests.push_back({"baseline", item, "failure", remark.title});
  }
  std::map<std::string, fuzz::Counts> operators;
  for (const auto& [cell, counts] : subject.tally.coverage) operators[cell.op] += counts;
  for (const auto& [op, counts] : operators)
    tests.push_back(coverage_test("operators", op, counts));
  for (const auto& [law, counts] : subject.tally.laws)
    tests.push_back(coverage_test("laws", law, counts));
  if (summary.exit_status() == 3) tests.push_back({"run", "decided", "error", conclusion(summary)});
  return tests;
}

}  // namespace

std::string junit_report(const Summary& summary) {
  const std::vector<TestCase> tests = tests_of(summary);
  const auto count = [&](const char* result) {
    return std::ranges::count(tests, result, &TestCase::result);
  };
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"assay on {}\" "
      "tests=\"{}\" "
      "failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n",
      markup_text(summary.outcome.records.front().declaration.name), tests.size(), count("failure"),
      count("error"), count("skipped"), summary.outcome.elapsed.count());
  for (const auto& [group, name, result, message, details] : tests) {
    xml += fmt::format(R"(<testcase classname="assay.{}" name="{}">)", group, markup_text(name));
    if (!result.empty())
      xml += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", result, markup_text(message),
                         markup_text(details));
    xml += "</testcase>\n";
  }
  return xml + "</testsuite>\n</testsuites>\n";
}

}  // namespace assay::reports

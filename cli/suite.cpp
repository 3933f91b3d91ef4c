// The judge of one pytest process, as in docs/protocol.md, "A suite of tests".

#include <fmt/format.h>

#include <iostream>

#include "assay/checking/python_messages.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/output.hpp"
#include "assay/reports/suite.hpp"
#include "assay/reports/text.hpp"

namespace assay::reports {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SuiteEntry, id, place, tolerance, dtype, verdict,
                                                reason, text, check, is_close, has_failed,
                                                is_comparison, is_accepted, error, ulps, admitted)
}  // namespace assay::reports

namespace assay::cli {
namespace {

using reports::SuiteEntry;

/// An accepted error may grow so much, as it does with other random inputs.
constexpr double accepted_growth = 2;

/// Fresh pages are dear, so this much shared memory stays from one comparison to the next.
constexpr std::size_t most_kept = std::size_t{128} << 20;

/// JSON has no infinity.
double bounded(double x) { return x < 1e300 ? x : 1e300; }

class SuiteJudge {
 public:
  explicit SuiteJudge(const CommonOptions& common)
      : common_(common), baseline_(load_baseline(common)) {}

  void serve() {
    std::vector<std::string> accepted;
    std::ranges::transform(baseline_.accepted, std::back_inserter(accepted), &fuzz::Accepted::id);
    say({{"file", memory_.path()}, {"accepted", accepted}});
    while (const std::optional<nlohmann::json> request = heard()) {
      try {
        const std::string kind = request->at("kind");
        say(kind == "compare" ? compare(*request)
            : kind == "hold"  ? held_to_baseline(request->at("entry"))
                              : report(*request));
      } catch (const std::runtime_error& error) {
        say({{"error", error.what()}});
      }
      if (memory_.top() > most_kept) memory_.set_top(0);
    }
  }

 private:
  static void say(const nlohmann::json& message) {
    std::cout << message.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) << '\n'
              << std::flush;
  }

  std::optional<nlohmann::json> heard() {
    std::string line;
    if (!std::getline(std::cin, line)) return std::nullopt;
    nlohmann::json message = nlohmann::json::parse(line);
    memory_.set_top(std::max(memory_.top(), message.at("top").get<std::size_t>()));
    return message;
  }

  checking::Assertion assertion_in(const nlohmann::json& request) const {
    checking::Assertion assertion{.claim = {.name = request.at("name"),
                                            .given = messages_.array(request.at("given")),
                                            .truth = messages_.array(request.at("truth")),
                                            .is_derivative = request.at("derivative")},
                                  .precision = request.at("precision"),
                                  .has_sums = request.at("sums"),
                                  .has_rounded_factor = request.at("rounded_factor"),
                                  .has_equal_terms = request.at("equal_terms"),
                                  .atol = request.at("atol"),
                                  .rtol = request.at("rtol")};
    for (const std::string dtype : request.at("dtypes"))
      assertion.types.push_back(&oracles::Encoding::named(dtype));
    for (const std::string dtype : request.at("loose"))
      assertion.loose_types.push_back(&oracles::Encoding::named(dtype));
    if (request.contains("own")) assertion.claim.own = messages_.array(request["own"]);
    return assertion;
  }

  nlohmann::json compare(const nlohmann::json& request) {
    const checking::Assertion assertion = assertion_in(request);
    const oracles::Arithmetic arithmetic = assertion.arithmetic();
    const auto sampler = [&](const oracles::SampleRequest& wanted) {
      nlohmann::json message = messages_.of(wanted, 0, arithmetic);
      message["top"] = request.at("top");
      say(message);
      const std::optional<nlohmann::json> reply = heard();
      if (!reply) throw oracles::Undecided("pytest has ended");
      if (reply->contains("undecided"))
        throw oracles::Undecided(reply->at("undecided").get<std::string>());
      return messages_.arrays(reply->at("sample"));
    };
    const checking::AssertionVerdict found = judge_assertion(assertion, sampler);
    SuiteEntry entry = request.at("entry");
    entry.verdict = name(found.verdict);
    entry.reason = reports::assertion_reason(found);
    entry.error = bounded(found.error);
    entry.ulps = bounded(found.ulps);
    entry.admitted = bounded(found.admitted);
    if (found.verdict != Verdict::ok || !entry.is_close)
      entry.text = reports::assertion_text(entry, assertion, found);
    return {{"entry", entry}};
  }

  nlohmann::json held_to_baseline(SuiteEntry entry) const {
    const auto known = std::ranges::find(baseline_.accepted, entry.id, &fuzz::Accepted::id);
    if (entry.is_finding() && common_.update_baseline) {
      entry.is_accepted = true;
    } else if (entry.is_finding() && known != baseline_.accepted.end()) {
      entry.is_accepted = entry.ulps <= accepted_growth * known->ulps.value_or(HUGE_VAL);
      if (!entry.is_accepted)
        entry.text += fmt::format(
            "\n  baseline    it accepts an error of {:.3g} roundoffs, and this is {:.3g}",
            known->ulps.value_or(0), entry.ulps);
    }
    return {{"entry", entry}};
  }

  /// Entries whose tests did not run, or were not judged, stay.
  std::string update_baseline(const reports::Suite& suite) {
    std::map<std::string, fuzz::Accepted> entries;
    for (const fuzz::Accepted& each : baseline_.accepted) entries[each.id] = each;
    for (const std::string& id : suite.fixed) entries.erase(id);
    for (const SuiteEntry& each : suite.entries) {
      if (!each.is_finding()) continue;
      fuzz::Accepted& entry = entries.try_emplace(each.id, each.id, common_.reason).first->second;
      entry.verdict = each.verdict == "wrong" ? Verdict::wrong : Verdict::imprecise;
      entry.ulps = each.ulps;
      entry.program =
          fmt::format("kernel: {}\nseed: that of the test\n", reports::one_line(each.place));
    }
    fuzz::Baseline next{.backend = "pytest"};
    for (const auto& [id, entry] : entries) next.accepted.push_back(entry);
    save_text(common_.baseline, fuzz::baseline_text(next));
    return fmt::format("{} now accepts {}.\n", common_.baseline,
                       reports::counted(std::ssize(entries), "finding"));
  }

  nlohmann::json report(const nlohmann::json& request) {
    reports::Suite suite{request.at("entries")};
    for (const SuiteEntry& each : suite.entries) {
      if (each.verdict == "ok" &&
          std::ranges::count(baseline_.accepted, each.id, &fuzz::Accepted::id) > 0)
        suite.fixed.push_back(each.id);
    }
    std::string text = reports::suite_text(suite);
    if (common_.update_baseline) text += update_baseline(suite);
    if (!common_.html.empty()) save_text(common_.html, reports::suite_page(suite));
    return {{"text", text}};
  }

  const CommonOptions& common_;
  fuzz::Baseline baseline_;
  checking::SharedMemory memory_;
  checking::Messages messages_{memory_};
};

}  // namespace

int suite_command(const CommonOptions& common) {
  SuiteJudge(common).serve();
  return 0;
}

}  // namespace assay::cli

#include "assay/fuzz/causes/causes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "assay/fuzz/causes/profile.hpp"
#include "assay/fuzz/causes/related.hpp"
#include "assay/fuzz/findings/diagnosis.hpp"

namespace assay::fuzz {
namespace {

/// Within a tier, what is not known comes first.
auto rank_of(const Finding& finding, const Tally& tally) {
  const Profile& profile = finding.profile;
  const Rate ordinary = finding.ordinary.value_or(Rate{});
  const auto hits = tally.hits.find(finding.id);
  return std::tuple(
      !finding.is_open(), finding.accepted.has_value(), profile.tier, finding.known.has_value(),
      profile.reach, profile.order, profile.oddities.size(), finding.mode == "jvp",
      profile.symptom == Symptom::slight, profile.operators.size() > 1 || !finding.law.empty(),
      -8 * ordinary.failures / std::max<std::int64_t>(ordinary.runs, 1),
      hits == tally.hits.end() ? 0 : -hits->second, finding.id);
}

std::string family_of(const Finding& finding) {
  const Signature* op = find_signature(finding.op);
  return op == nullptr ? finding.op : fmt::format("family {}", static_cast<int>(op->family));
}

/// Libraries build these from one kernel, so each stands for the one beside it.
std::string kernel_of(const std::string& op) {
  static const std::map<std::string, std::string> twins{
      {"floor_divide", "div"}, {"remainder", "fmod"}, {"min", "max"},
      {"amin", "amax"},        {"argmin", "argmax"},  {"minimum", "maximum"},
      {"cummin", "cummax"},    {"tril", "triu"},      {"std", "var"},
      {"sub", "add"},          {"nanmean", "nansum"}, {"instance_norm", "batch_norm"},
      {"conv1d", "conv2d"},    {"log10", "log2"},     {"silu", "sigmoid"},
      {"addmv", "addmm"},      {"baddbmm", "addmm"},  {"assign", "subscript"},
      {"inv", "solve"}};
  return twins.contains(op) ? twins.at(op) : op;
}

/// One that a library makes once for all its operators, or once for a family, or in each by itself.
std::string mistake_key(const Finding& finding) {
  const bool is_shared =
      finding.mistake == worked_in_f32 || finding.mistake == imaginary_part_dropped;
  return finding.mistake + (is_shared                              ? ""
                            : finding.mistake == conjugate_missing ? finding.op
                                                                   : family_of(finding));
}

/// The same operator fails in the same way, whatever the mode of that order and the options.
std::string likeness_key(const Finding& finding) {
  const Profile& profile = finding.profile;
  const auto has = [&](const char* feature) { return profile.features.contains(feature); };
  if (has("stepwise")) return "16-bit steps in " + kernel_of(finding.op);
  if (profile.symptom == Symptom::dtype)
    return fmt::format("dtype in {} {} {} {}", family_of(finding), finding.mode, has("16bit"),
                       fmt::join(profile.oddities, " "));
  const bool leaves_range =
      finding.verdict == Verdict::fragile || (profile.reach == Reach::extreme && finding.worst &&
                                              !profile.oddities.contains("extreme argument"));
  if (leaves_range)
    return fmt::format("range in {} {} {}", kernel_of(finding.op), profile.order > 0,
                       has("inf") || has("nan"));
  const Symptom symptom = profile.symptom == Symptom::zero && profile.reach == Reach::special
                              ? Symptom::gross
                              : profile.symptom;
  return fmt::format("{} {} {} {} {} {} {} {}", finding.law, kernel_of(finding.op), profile.order,
                     name(symptom), name(profile.reach), has("strided"),
                     fmt::join(profile.oddities, " "),
                     finding.is_trial() ? finding.step_text + finding.id : "");
}

/// Findings that share a key have one cause. The strongest evidence that a finding has decides.
std::vector<std::string> keys_of(const Finding& finding) {
  if (finding.known) return {"known " + finding.known->name};
  std::vector<std::string> keys{!finding.profile.error_text.empty() && !finding.is_trial()
                                    ? "error " + finding.profile.error_text
                                : finding.mistake.empty() ? likeness_key(finding)
                                                          : mistake_key(finding)};
  // One release seldom breaks a family twice in the same way.
  if (!finding.first_bad.empty())
    keys.push_back(fmt::format("since {} {} {}", family_of(finding), finding.mode,
                               name(finding.profile.symptom)));
  for (std::string& key : keys) key += " " + finding.first_bad;
  return keys;
}

/// For each finding, the place of the first that has its cause.
std::vector<std::size_t> leaders_of(const std::vector<Finding>& findings) {
  std::vector<std::size_t> leaders(findings.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto root_of = [&](std::size_t place) {
    while (leaders[place] != place) place = leaders[place] = leaders[leaders[place]];
    return place;
  };
  std::unordered_map<std::string, std::size_t> firsts;
  for (std::size_t place = 0; place < findings.size(); ++place) {
    const Finding& finding = findings[place];
    for (const std::string& key : keys_of(finding)) {
      const std::string whole =
          fmt::format("{} {} {}", finding.is_open(), finding.accepted.has_value(), key);
      const std::size_t own = root_of(place),
                        other = root_of(firsts.try_emplace(whole, place).first->second);
      leaders[std::max(own, other)] = std::min(own, other);
    }
  }
  for (std::size_t place = 0; place < leaders.size(); ++place) leaders[place] = root_of(place);
  return leaders;
}

template <class Key>
void sort_by(std::vector<Finding>& findings, const std::vector<Key>& keys) {
  std::vector<std::size_t> order(findings.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t place) -> const Key& { return keys[place]; });
  std::vector<Finding> sorted;
  sorted.reserve(findings.size());
  for (const std::size_t place : order) sorted.push_back(std::move(findings[place]));
  findings = std::move(sorted);
}

}  // namespace

void arrange(Record& record, const KnownDefects& known, bool gathers) {
  std::vector<Finding>& findings = record.findings;
  for (Finding& finding : findings) {
    finding.profile = profile_of(finding);
    finding.known = known.find(finding);
  }
  if (gathers) gather_related(record);
  std::vector<decltype(rank_of({}, {}))> ranks;
  ranks.reserve(findings.size());
  for (const Finding& finding : findings) ranks.push_back(rank_of(finding, record.tally));
  sort_by(findings, ranks);
  const std::vector<std::size_t> leaders = leaders_of(findings);
  std::vector<std::pair<std::size_t, decltype(precedence_of({}))>> places;
  places.reserve(findings.size());
  for (std::size_t place = 0; place < findings.size(); ++place)
    places.emplace_back(leaders[place], precedence_of(findings[place].profile));
  sort_by(findings, places);
  std::ranges::sort(places);
  for (std::size_t place = 0; place < findings.size(); ++place) {
    const bool leads = place == 0 || places[place].first != places[place - 1].first;
    findings[place].cause = leads ? findings[place].id : findings[place - 1].cause;
  }
}

std::vector<Cause> causes_of(const Record& record) {
  std::vector<Cause> causes;
  for (auto first = record.findings.begin(); first != record.findings.end();) {
    const auto last = std::find_if(first + 1, record.findings.end(), [&](const Finding& each) {
      return each.cause.empty() || each.cause != first->cause;
    });
    causes.emplace_back(first, last);
    first = last;
  }
  return causes;
}

}  // namespace assay::fuzz

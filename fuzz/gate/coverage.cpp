#include "assay/fuzz/gate/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::fuzz {
namespace {

/// Another release draws other cases. So a mode or a dtype is recorded only if this many steps
/// decided it, and is lost only if this many failed to, or if it is no longer declared.
constexpr std::int64_t enough_steps = 4;

bool among(const auto& items, const auto& item) { return std::ranges::count(items, item) > 0; }

/// By operator or law, then by mode or dtype. The whole is under "".
std::map<std::string, std::map<std::string, Counts>> counts_of(const Tally& tally) {
  std::map<std::string, std::map<std::string, Counts>> all;
  for (const auto& [cell, counts] : tally.coverage) {
    for (const std::string& part : std::set<std::string>{"", cell.mode, cell.dtype})
      all[cell.op][part] += counts;
  }
  for (const auto& [law, counts] : tally.laws) all[law][""] = counts;
  return all;
}

bool is_planned(const Plan& plan, const std::string& subject) {
  return (!plan.only_laws && among(plan.scope.operators, find_signature(subject))) ||
         std::ranges::count(plan.laws, subject, &properties::Law::name) > 0;
}

bool is_among(const auto& dtypes, const auto& modes, const std::string& part) {
  const std::optional<DType> dtype = dtype_named(part);
  return dtype ? among(dtypes, *dtype) : among(modes, part);
}

bool is_declared(const oracles::Declaration& backend, const std::string& op,
                 const std::string& part) {
  const auto own = backend.restrictions.find(backend.restrictions.contains(op) ? op : "*");
  const oracles::Restriction restriction =
      own == backend.restrictions.end() ? oracles::Restriction{} : own->second;
  return is_among(backend.dtypes, backend.modes, part) &&
         is_among(restriction.dtypes.value_or(backend.dtypes),
                  restriction.modes.value_or(backend.modes), part);
}

std::string_view loss_of(const Counts& counts) {
  return counts[Verdict::undecided] > counts[Verdict::unsupported] ? "undecided" : "unsupported";
}

bool is_narrowed(const Plan& plan) {
  return plan.scope.dtypes.size() < all_dtypes.size() || plan.scope.modes.size() < all_modes.size();
}

}  // namespace

Coverage coverage_of(const Record& record, const Plan& plan, Coverage known) {
  for (auto& [subject, parts] : known) {
    if (!is_planned(plan, subject)) continue;
    std::erase_if(parts, [&](const std::string& part) {
      return is_among(plan.scope.dtypes, plan.scope.modes, part);
    });
  }
  std::erase_if(known, [&](const auto& entry) {
    return is_planned(plan, entry.first) && entry.second.empty();
  });
  for (const auto& [subject, parts] : counts_of(record.tally)) {
    if (parts.at("").decided() == 0 || !is_planned(plan, subject)) continue;
    std::vector<std::string>& kept = known[subject];
    std::vector<std::string> names(all_modes.begin(), all_modes.end());
    for (const DType dtype : all_dtypes) names.emplace_back(name(dtype));
    std::erase_if(names, [&](const std::string& part) {
      const bool is_solid = parts.contains(part) && parts.at(part).decided() >= enough_steps;
      return !among(kept, part) && !(is_solid && is_declared(record.declaration, subject, part));
    });
    kept = names;
  }
  return known;
}

std::vector<std::string> lost_coverage(const Record& record, const Plan& plan,
                                       const Coverage& known, const OperatorCounts& recorded) {
  auto all = counts_of(record.tally);
  std::vector<std::string> losses = mostly_lost(recorded, record.tally, is_narrowed(plan));
  for (const auto& [subject, parts] : known) {
    if (!is_planned(plan, subject)) continue;
    const Counts whole = all[subject][""];
    if (whole.decided() == 0 && !is_narrowed(plan)) {
      losses.push_back(fmt::format("{} became {}", subject, loss_of(whole)));
      continue;
    }
    for (const std::string& part : parts) {
      const Counts counts = all[subject][part];
      if (is_among(plan.scope.dtypes, plan.scope.modes, part) && counts.decided() == 0 &&
          (counts.total() >= enough_steps || !is_declared(record.declaration, subject, part)))
        losses.push_back(fmt::format("{} became {} in {}", subject, loss_of(counts), part));
    }
  }
  return losses;
}

}  // namespace assay::fuzz

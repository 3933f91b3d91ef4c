#include "assay/fuzz/causes/known.hpp"

#include <toml++/toml.h>

#include <algorithm>

namespace assay::fuzz {
namespace {

std::vector<std::string> texts_in(const toml::table& table, const char* key) {
  std::vector<std::string> texts;
  if (const toml::array* list = table[key].as_array()) {
    for (const toml::node& each : *list) texts.push_back(each.value_or(std::string()));
  }
  return texts;
}

bool allows(const std::vector<std::string>& list, std::string_view word) {
  return list.empty() || std::ranges::count(list, word) > 0;
}

bool has_any(const std::vector<std::string>& list, const auto& has) {
  return list.empty() || std::ranges::any_of(list, has);
}

/// PyTorch's three back ends have the same kernels.
std::string library_of(const std::string& backend) {
  return backend == "pytorch" || is_libtorch(backend) ? "torch" : backend;
}

/// The folder of the corpus for what was found there. ggml's devices have their own kernels.
std::string library_of(const Origin& origin) {
  const bool is_vulkan = origin.backend_version.find("Vulkan") != std::string::npos;
  return origin.backend == "ggml" && is_vulkan ? "ggml-vulkan" : library_of(origin.backend);
}

}  // namespace

KnownDefects::KnownDefects(std::string_view text) {
  const toml::table root = toml::parse(text);
  for (const auto& [key, node] : root) {
    const toml::table& table = *node.as_table();
    const auto word = [&](const char* name) { return table[name].value_or(std::string()); };
    const std::string name(key.str());
    const Entry entry{{name, word("summary"), word("thread"), texts_in(table, "versions")},
                      library_of(name.substr(0, name.find('/'))),
                      word("mistake"),
                      texts_in(table, "modes"),
                      texts_in(table, "symptoms"),
                      texts_in(table, "inputs"),
                      texts_in(table, "needs"),
                      texts_in(table, "errors"),
                      texts_in(table, "dtypes"),
                      table["most_error"].value<double>()};
    for (const std::string& op : texts_in(table, "operators")) entries_.emplace(op, entry);
  }
}

bool KnownDefects::Entry::has_the_reach_of(const Finding& finding) const {
  // A wrong formula or a misread tensor leaves no digit of some element right.
  constexpr double least_error_of_a_blunder = 0.2;
  const Profile& profile = finding.profile;
  const auto [failures, runs] = finding.ordinary.value_or(Rate{});
  const bool is_listed = allows(inputs, name(profile.reach));
  const bool fails_on_ordinary_values = runs > 0 ? failures > 0 : profile.reach == Reach::ordinary;
  if (!finding.worst || !mistake.empty() || !fails_on_ordinary_values) return is_listed;
  // Ordinary values come close to a special one now and then.
  if (runs > 0 && 2 * failures <= runs && profile.far_off != Reach::ordinary &&
      allows(inputs, name(Reach::special)))
    return true;
  const double error = runs > 0 ? finding.ordinary_error : finding.error;
  return is_listed &&
         (most_error ? error <= *most_error : !inputs.empty() && error >= least_error_of_a_blunder);
}

std::optional<KnownDefect> KnownDefects::find(const Finding& finding) const {
  const Profile& profile = finding.profile;
  const auto has = [&](const std::string& need) {
    return profile.features.contains(need) || profile.oddities.contains(need);
  };
  const auto says = [&](const std::string& words) {
    return finding.reason.find(words) != std::string::npos;
  };
  const auto takes = [&](const std::string& dtype) { return profile.dtypes.contains(dtype); };
  const Entry* best = nullptr;
  for (const std::string& op : {finding.op, std::string("*")}) {
    for (auto [each, end] = entries_.equal_range(op); each != end && !finding.is_trial(); ++each) {
      const Entry& entry = each->second;
      const bool is_compiled = finding.origin.backend == "pytorch" &&
                               finding.origin.backend_version.ends_with("compiled");
      if ((entry.library != library_of(finding.origin) &&
           !(is_compiled && entry.library == "compiled")) ||
          !allows(entry.modes, finding.mode) || !allows(entry.symptoms, name(profile.symptom)) ||
          !entry.has_the_reach_of(finding) || !std::ranges::all_of(entry.needs, has) ||
          !has_any(entry.errors, says) || !has_any(entry.dtypes, takes) ||
          (!entry.mistake.empty() && entry.mistake != finding.mistake))
        continue;
      // A defect that only an old release had is another one, if it shows in a later release.
      if (entry.defect.name.starts_with("torch-1.13/") &&
          !finding.origin.backend_version.starts_with("1."))
        continue;
      if (best == nullptr || entry.needs.size() > best->needs.size()) best = &entry;
    }
  }
  return best != nullptr ? std::optional(best->defect) : std::nullopt;
}

}  // namespace assay::fuzz

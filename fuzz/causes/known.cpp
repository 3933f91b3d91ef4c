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
  return backend == "pytorch" || backend == "torch-1.13" ? "torch" : backend;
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
                      texts_in(table, "dtypes")};
    for (const std::string& op : texts_in(table, "operators")) entries_.emplace(op, entry);
  }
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
          !allows(entry.inputs, name(profile.reach)) || !std::ranges::all_of(entry.needs, has) ||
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

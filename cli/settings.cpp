#include "assay/cli/settings.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "assay/cli/case_files.hpp"

namespace assay::cli {
namespace {

std::string value_text(const toml::node& node, const std::string& place) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return fmt::format("{}", whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* flag = node.as_boolean()) return fmt::format("{}", flag->get());
  throw UsageError(place + ": an option takes text, a number, true or false, or a list of those");
}

Setting setting_of(std::string_view command, const toml::key& key, const toml::node& node,
                   const std::string& file) {
  Setting setting{std::string(command),
                  std::string(key.str()),
                  {},
                  fmt::format("{}:{}", file, key.source().begin.line)};
  std::ranges::replace(setting.key, '_', '-');
  for (const toml::node& item : node.is_array() ? *node.as_array() : toml::array(node))
    setting.values.push_back(value_text(item, setting.place));
  return setting;
}

}  // namespace

std::vector<Setting> read_settings(const std::string& file) {
  toml::table root;
  try {
    root = toml::parse(read_case_text(file));
  } catch (const toml::parse_error& error) {
    throw UsageError(
        fmt::format("{}:{}: {}", file, error.source().begin.line, error.description()));
  }
  std::vector<Setting> settings;
  for (const auto& [key, node] : root) {
    if (!node.is_table()) {
      settings.push_back(setting_of("", key, node, file));
      continue;
    }
    for (const auto& [inner, value] : *node.as_table())
      settings.insert(settings.begin(), setting_of(key.str(), inner, value, file));
  }
  std::erase_if(settings, [](const Setting& setting) { return setting.values.empty(); });
  return settings;
}

}  // namespace assay::cli

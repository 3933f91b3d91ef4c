#pragma once

#include <string>
#include <vector>

namespace assay::cli {

/// One key of assay.toml.
struct Setting {
  /// The table that it stands in, or empty at the top of the file.
  std::string command;
  /// The flag's name, without its dashes.
  std::string key;
  std::vector<std::string> values;
  /// "assay.toml:3"
  std::string place;
};

/// Those in a command's table come first. Throws UsageError.
std::vector<Setting> read_settings(const std::string& file);

}  // namespace assay::cli

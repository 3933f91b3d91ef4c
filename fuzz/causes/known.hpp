// The defects that were found before, and which findings are theirs.
#pragma once

#include <map>

#include "assay/fuzz/findings/finding.hpp"

namespace assay::fuzz {

class KnownDefects {
 public:
  KnownDefects() = default;
  /// From the text of corpus/found/known.toml.
  explicit KnownDefects(std::string_view text);

  /// The finding must have its profile.
  std::optional<KnownDefect> find(const Finding& finding) const;

 private:
  /// A finding must be among each list that is not empty, and have all that is needed.
  struct Entry {
    KnownDefect defect;
    std::string library, mistake;
    std::vector<std::string> modes, symptoms, inputs, needs, errors, dtypes;
  };

  /// By operator. "*" stands for any.
  std::multimap<std::string, Entry> entries_;
};

}  // namespace assay::fuzz

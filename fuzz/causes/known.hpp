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
    /// Of a defect that only loses digits: its largest relative error on ordinary values.
    std::optional<double> most_error;

    /// Whether the defect shows on such inputs, and by so much.
    bool has_the_reach_of(const Finding& finding) const;
  };

  /// By operator. "*" stands for any.
  std::multimap<std::string, Entry> entries_;
};

}  // namespace assay::fuzz

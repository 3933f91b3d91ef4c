// What `assay bisect` found.
#pragma once

#include <string>
#include <vector>

namespace assay::reports {

struct History {
  enum class Answer { good, bad, crashes, unjudged };

  struct Row {
    std::string id;
    /// One for each version.
    std::vector<Answer> answers;

    /// The places of the first and the last version that fail. Both are past the end if none does.
    std::pair<std::size_t, std::size_t> bad_range() const;
    /// Whether an earlier version is good.
    bool was_introduced() const;
  };

  std::vector<std::string> versions;
  std::vector<Row> rows;

  bool has_an_answer() const;
  std::string text() const;
  std::string json() const;
};

}  // namespace assay::reports

#include "assay/fuzz/findings/related.hpp"

#include <algorithm>
#include <sstream>

namespace assay::fuzz {
namespace {

using Words = std::set<std::string>;

/// Shrinking often stops short of removing these, so they do not tell defects apart.
const Words incidental{"long", "f64", "u8", "i8", "i16", "i32", "i64"};
/// These select another kernel. Options may do so too, but are often left over.
const Words telling{"strided", "inf", "nan", "empty", "stepwise", "16bit", "c64"};

struct Likeness {
  explicit Likeness(const Finding& finding)
      : is_law(!finding.law.empty()),
        is_refusal(finding.law.starts_with("refusal/") || finding.law == "types/rejections"),
        mode(finding.mode),
        kind(name(finding.verdict == Verdict::imprecise ? Verdict::wrong : finding.verdict)),
        law(finding.law) {
    std::istringstream names(finding.op),
        words(finding.id.substr(std::min(finding.id.find("-" + kind), finding.id.size())));
    for (std::string word; std::getline(names, word, '+');) operators.insert(word);
    for (std::string word; std::getline(words, word, '-');) {
      if (word == "c128") word = "c64";
      if (!incidental.contains(word)) features.insert(word);
    }
  }

  bool explains(const Likeness& other) const {
    if (kind != other.kind || is_refusal != other.is_refusal || operators.empty() ||
        !std::ranges::includes(other.operators, operators) ||
        !std::ranges::includes(other.features, features))
      return false;
    // A law about derivatives adds steps in other modes to its case.
    if (other.law.starts_with("autograd/") && !is_law) return mode != "value";
    if (mode != other.mode || (is_law && !is_refusal && law != other.law)) return false;
    return operators != other.operators || std::ranges::all_of(telling, [&](const auto& word) {
             return features.contains(word) == other.features.contains(word);
           });
  }

  bool is_law, is_refusal;
  std::string mode, kind, law;
  Words operators, features;
};

}  // namespace

void gather_related(Record& record) {
  std::vector<std::pair<Finding*, Likeness>> open;
  for (Finding& finding : record.findings) {
    if (finding.is_open() && !finding.accepted && !finding.is_trial())
      open.emplace_back(&finding, Likeness(finding));
  }
  std::ranges::stable_sort(open, {}, [](const auto& entry) {
    const auto& [finding, like] = entry;
    return std::tuple(like.is_law, like.operators.size(), like.features.size(),
                      finding->complexity);
  });
  Words gathered;
  for (auto each = open.begin(); each != open.end(); ++each) {
    const auto simpler = std::find_if(open.begin(), each, [&](const auto& entry) {
      return !gathered.contains(entry.first->id) && entry.second.explains(each->second);
    });
    if (simpler == each) continue;
    gathered.insert(each->first->id);
    simpler->first->related.push_back({each->first->id, each->first->case_file});
    record.tally.hits[simpler->first->id] += record.tally.hits[each->first->id];
  }
  std::erase_if(record.findings, [&](const Finding& each) { return gathered.contains(each.id); });
}

}  // namespace assay::fuzz

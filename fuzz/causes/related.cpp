#include "assay/fuzz/causes/related.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "assay/fuzz/causes/profile.hpp"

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
        law(finding.law),
        operators(finding.profile.operators) {
    for (const std::string& word : finding.profile.features) {
      if (!incidental.contains(word)) features.insert(word == "c128" ? "c64" : word);
    }
    words = features;
    for (const std::string& op : operators) words.insert(fmt::format(" {} {}", kind, op));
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
  /// Only a finding whose words are all among another's can explain that.
  Words words;
};

/// Sets of words, each with the places that it was entered under.
class SubsetTree {
 public:
  void enter(const Words& words, std::size_t place) {
    SubsetTree* node = this;
    for (const std::string& word : words) node = &node->children_[word];
    node->places_.push_back(place);
  }

  void find_subsets(Words::const_iterator first, Words::const_iterator last,
                    std::vector<std::size_t>& found) const {
    found.insert(found.end(), places_.begin(), places_.end());
    while (first != last) {
      const auto child = children_.find(*first++);
      if (child != children_.end()) child->second.find_subsets(first, last, found);
    }
  }

 private:
  std::map<std::string, SubsetTree> children_;
  std::vector<std::size_t> places_;
};

/// Whether a finding that looks like a case of a simpler one has a defect of its own: it does more
/// harm on inputs that are as plain, raises another error, or is not the same known defect.
bool stands_apart(const Finding& finding, const Finding& simpler) {
  const Profile &own = finding.profile, &other = simpler.profile;
  if (!finding.law.empty()) return own.tier == Tier::memory && other.tier != Tier::memory;
  const auto defect = [](const Finding& each) { return each.known ? each.known->name : ""; };
  return (own.tier < other.tier && own.reach <= other.reach) ||
         own.error_text != other.error_text || finding.is_internal != simpler.is_internal ||
         (finding.op == simpler.op && defect(finding) != defect(simpler));
}

/// The gravest takes the others in. Among equals that is the simplest, which comes first.
void join_under_the_gravest(std::vector<Finding*> group, Tally& tally, Words& gathered) {
  std::ranges::stable_sort(group, {}, [](const Finding* each) {
    return std::pair(!each->law.empty(), precedence_of(each->profile));
  });
  for (const Finding* each : std::span(group).subspan(1)) {
    gathered.insert(each->id);
    group.front()->related.push_back(*each);
    tally.hits[group.front()->id] += tally.hits[each->id];
  }
}

/// Findings of one standing are gathered among themselves, so that none hides under another's.
auto standing_of(const Finding& finding) {
  return std::pair(finding.is_open() ? Status::still_failing : finding.status,
                   finding.is_open() ? finding.accepted : std::nullopt);
}

}  // namespace

void gather_related(Record& record) {
  std::vector<std::pair<Finding*, Likeness>> all;
  for (Finding& finding : record.findings) {
    if (!finding.is_trial()) all.emplace_back(&finding, Likeness(finding));
  }
  std::ranges::stable_sort(all, {}, [](const auto& entry) {
    const auto& [finding, like] = entry;
    return std::tuple(like.is_law, like.operators.size(), like.features.size(),
                      finding->complexity);
  });
  std::map<std::size_t, std::vector<Finding*>> groups;
  SubsetTree listed;
  for (std::size_t place = 0; place < all.size(); ++place) {
    const Likeness& like = all[place].second;
    std::vector<std::size_t> simpler;
    listed.find_subsets(like.words.begin(), like.words.end(), simpler);
    std::erase_if(simpler, [&](std::size_t each) {
      return standing_of(*all[each].first) != standing_of(*all[place].first) ||
             !all[each].second.explains(like) || stands_apart(*all[place].first, *all[each].first);
    });
    if (simpler.empty() && !like.operators.empty()) listed.enter(like.words, place);
    groups[simpler.empty() ? place : std::ranges::min(simpler)].push_back(all[place].first);
  }
  Words gathered;
  for (const auto& [place, group] : groups) join_under_the_gravest(group, record.tally, gathered);
  std::erase_if(record.findings, [&](const Finding& each) { return gathered.contains(each.id); });
}

}  // namespace assay::fuzz

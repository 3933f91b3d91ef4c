#include "assay/checking/layer_tree.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace assay::checking {
namespace {

/// From this relative error on, a layer computes something else, and is not merely off.
constexpr double gross_error = 0.25;

std::string title_of(const LayerCall& call) {
  return call.name.empty() ? "the model's own code" : call.name;
}

}  // namespace

std::string some_of(const Names& names) {
  constexpr std::size_t most = 6;
  const std::span shown = std::span(names).first(std::min(names.size(), most));
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

LayerTree::LayerTree(const Problem& model, LayerJudge& judge, const Judgement& whole)
    : model_(model), judge_(judge), whole_(whole), nodes_(judge.run().calls.size()) {
  for (std::size_t place = 0; place < nodes_.size(); ++place) {
    const std::optional<std::size_t> parent = call(place).parent;
    if (parent) nodes_.at(*parent).children.push_back(place);
    if (!call(place).name.empty() && (!parent || call(*parent).name.empty()))
      outermost_.push_back(place);
  }
}

bool LayerTree::is_the_model(std::size_t place) const {
  return model_.facts.are_modules && call(place).name.empty();
}

/// A layer that raises only when it runs alone needs something of its surroundings.
LayerJudgement LayerTree::judged(std::size_t place, bool is_cut, Depth depth) {
  if (!is_cut && is_the_model(place)) return {whole_};
  LayerJudgement found = judge_(place, is_cut, depth);
  work_ += found.work;
  if (found.verdict == Verdict::crash && whole_.verdict != Verdict::crash && !is_cut) {
    found.failure.reset();
    std::tie(found.verdict, found.reason) =
        std::pair(Verdict::undecided, "it raised when it ran alone");
  }
  return found;
}

/// Work may have moved between layers, as a scale or an activation does. A slight difference with
/// the same weights is never that, and would hide in the result of a larger part.
bool LayerTree::may_be_meant(std::size_t place) const {
  const LayerJudgement& found = nodes_[place].judgement;
  return found.has_moved_weights || (found.failure && found.failure->error >= gross_error);
}

/// The two sides may hand their children other things and still agree. So a layer's own code can
/// only pass by itself, and where it does not, the layer is judged with its children.
void LayerTree::settle(std::size_t place, Depth depth) {
  Node& node = nodes_[place];
  node.is_cut =
      std::ranges::any_of(node.children, [&](std::size_t each) { return call(each).is_cut_out; });
  node.judgement = judged(place, node.is_cut, depth);
  const bool differs = node.judgement.failure.has_value();
  int differences = differs ? 1 : 0;
  node.is_covered = node.judgement.verdict == Verdict::ok;
  for (const std::size_t child : node.children) {
    differences += nodes_[child].wrong.empty() ? 0 : 1;
    node.is_covered &= nodes_[child].is_covered || !node.is_cut;
    std::ranges::copy(nodes_[child].wrong, std::back_inserter(node.wrong));
  }
  // It takes one difference to make up for another.
  const bool may_cancel =
      differences > 1 &&
      std::ranges::all_of(node.wrong, std::bind_front(&LayerTree::may_be_meant, this));
  if (node.is_cut && !node.is_covered && (node.wrong.empty() || may_cancel) &&
      !node.judgement.ruin) {
    LayerJudgement together = judged(place, false, depth);
    node.is_covered = together.verdict == Verdict::ok;
    if (node.is_covered || (node.wrong.empty() && (differs || !is_the_model(place))))
      std::tie(node.judgement, node.is_cut) = std::pair(std::move(together), false);
  }
  if (node.is_covered && may_cancel) {
    for (const std::size_t each : std::exchange(node.wrong, {})) nodes_[each].is_made_up_for = true;
  }
  if (!node.judgement.failure) return;
  if (node.wrong.empty() && !node.is_cut) return node.wrong.push_back(place);
  node.judgement = {{Verdict::undecided, "a layer inside it is wrong"}};
}

void LayerTree::judge_all(Depth depth) {
  for (std::size_t place = 0; place < nodes_.size(); ++place) settle(place, depth);
}

std::optional<std::size_t> LayerTree::narrow_down(std::optional<std::size_t> place) {
  for (const std::size_t child : place ? nodes_[*place].children : outermost_) {
    // Alone, a layer with no children was judged already.
    if (nodes_[child].judgement.verdict == Verdict::ok && !nodes_[child].is_cut) continue;
    LayerJudgement found = judged(child, false, Depth::full);
    if (!found.failure) continue;
    std::tie(nodes_[child].judgement, nodes_[child].is_cut) = std::pair(std::move(found), false);
    return narrow_down(child).value_or(child);
  }
  return std::nullopt;
}

Places LayerTree::wrong() const {
  Places places;
  for (std::size_t place = 0; place < nodes_.size(); ++place) {
    if (!call(place).parent) std::ranges::copy(nodes_[place].wrong, std::back_inserter(places));
  }
  return places;
}

bool LayerTree::covers_the_model() const {
  return !nodes_.empty() && is_the_model(nodes_.size() - 1) && nodes_.back().is_covered &&
         nodes_.back().is_cut;
}

Sensitivities LayerTree::sensitivities() const {
  Sensitivities all;
  for (std::size_t place = 0; place < nodes_.size(); ++place) {
    for (const auto& [result, shown] : nodes_[place].judgement.sensitivities)
      all[fmt::format("{} ({})", title_of(call(place)), result)] = shown;
  }
  return all;
}

std::vector<LayerRow> LayerTree::rows() const {
  std::vector<LayerRow> rows;
  std::map<std::string, std::size_t> places;
  for (std::size_t place = 0; place < nodes_.size(); ++place) {
    const Node& node = nodes_[place];
    if (node.is_made_up_for) continue;
    const auto [entry, is_new] = places.try_emplace(call(place).name, rows.size());
    LayerRow& row =
        is_new ? rows.emplace_back(LayerRow{call(place).name, node.is_cut}) : rows[entry->second];
    if (row.verdict == Verdict::ok || node.judgement.failure) row.verdict = node.judgement.verdict;
    row.deviations.add(node.judgement.deviations.output, false);
    row.deviations.add(node.judgement.deviations.derivative, true);
  }
  return rows;
}

Names LayerTree::notes() const {
  Names notes, made_up_for;
  std::map<std::string, Names> open;
  for (std::size_t place = 0; place < nodes_.size(); ++place) {
    const Node& node = nodes_[place];
    const bool is_open = node.judgement.verdict == Verdict::undecided ||
                         node.judgement.verdict == Verdict::unsupported;
    if (!node.is_made_up_for && !(is_open && node.wrong.empty() && !is_the_model(place))) continue;
    Names& names = node.is_made_up_for ? made_up_for : open[node.judgement.reason];
    if (call(place).number == 0 || std::ranges::count(names, title_of(call(place))) == 0)
      names.push_back(title_of(call(place)));
  }
  for (const auto& [reason, names] : open)
    notes.push_back(fmt::format("{} could not be judged alone: {}", some_of(names), reason));
  if (!made_up_for.empty())
    notes.push_back(
        fmt::format("{} differed from the reference's, and the module around them made up for it",
                    some_of(made_up_for)));
  return notes;
}

}  // namespace assay::checking

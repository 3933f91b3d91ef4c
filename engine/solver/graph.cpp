#include "assay/engine/solver/graph.hpp"

#include <algorithm>
#include <utility>

namespace assay::engine::types {
namespace {

bool is_symbol(const Term& term) {
  return term.sort == Term::Sort::size && term.dim.form == Dim::Form::symbol;
}

std::uint64_t identity_of(const Term& term) {
  return term.sort == Term::Sort::hole ? term.source.head().identity : term.dim.value;
}

/// A value comes first, then the user's names in order, then what was generated.
bool stands_before(const Term& a, const Term& b) {
  if (!a.is_open() || !b.is_open()) return !a.is_open();
  const std::string& x = a.sort == Term::Sort::hole ? a.source.name() : a.dim.name;
  const std::string& y = b.sort == Term::Sort::hole ? b.source.name() : b.dim.name;
  if (x == y) return identity_of(a) < identity_of(b);
  return y.empty() || (!x.empty() && x < y);
}

Room meet(Room a, const Room& b) {
  a.quantifiers.resize(std::min(a.quantifiers.size(), b.quantifiers.size()));
  for (std::size_t i = 0; i < a.quantifiers.size(); ++i)
    a.quantifiers[i] = std::min(a.quantifiers[i], b.quantifiers[i]);
  a.takes_placeholders &= b.takes_placeholders;
  return a;
}

bool fits(const Term& term, const Room& room) {
  if (term.sort == Term::Sort::placeholder) return room.takes_placeholders;
  return term.sort != Term::Sort::position ||
         (term.outward < room.quantifiers.size() && term.index < room.quantifiers[term.outward]);
}

using Confinements = std::vector<std::pair<TermId, Room>>;

void add_parts(const Term& term, Room room, Confinements& pending) {
  if (term.children.empty() || term.source.is(Form::tensor)) return;
  if (term.binds() > 0) room.quantifiers.insert(room.quantifiers.begin(), term.binds());
  // No position reaches further out than a type is deep.
  room.quantifiers.resize(std::min<std::size_t>(room.quantifiers.size(), max_depth));
  for (const TermId child : term.children) pending.emplace_back(child, room);
}

}  // namespace

TermId Graph::add(Term term) {
  const auto id = static_cast<TermId>(terms_.size());
  terms_.push_back(std::move(term));
  classes_.push_back({id, id});
  return id;
}

TermId Graph::add_variable(Term term) {
  const auto next = static_cast<TermId>(terms_.size());
  const TermId id = is_symbol(term)
                        ? symbols_.try_emplace(term.dim.name, next).first->second
                        : identities_.try_emplace(identity_of(term), next).first->second;
  return id == next ? add(std::move(term)) : id;
}

/// Paths are not compressed, so that a merge can be undone. Union by size keeps them short.
TermId Graph::root(TermId id) const {
  while (classes_[id].parent != id) id = classes_[id].parent;
  return id;
}

Graph::Class& Graph::changed(TermId id) {
  changes_.emplace_back(id, classes_[id]);
  return classes_[id];
}

void Graph::merge(TermId a, TermId b) {
  TermId from = root(a);
  TermId into = root(b);
  const TermId value =
      classes_[stands_before(this->value(from), this->value(into)) ? from : into].value;
  if (classes_[from].size > classes_[into].size) std::swap(from, into);
  changed(from).parent = into;
  Class& joint = changed(into);
  joint.size += classes_[from].size;
  joint.value = value;
  merges_.push_back({from, into, terms_[value].is_open()});
}

bool Graph::confine(TermId id, const Room& room) {
  for (Confinements pending{{id, room}}; !pending.empty();) {
    const TermId next = root(pending.back().first);
    Room narrowed = std::move(pending.back().second);
    pending.pop_back();
    if (const std::optional<Room>& known = classes_[next].room) {
      narrowed = meet(std::move(narrowed), *known);
      if (narrowed == *known) continue;
    }
    if (!fits(value(next), narrowed)) return false;
    changed(next).room = narrowed;
    add_parts(value(next), std::move(narrowed), pending);
  }
  return true;
}

/// A class may have got its value after its room, so the rooms are forgotten and given again.
bool Graph::confine_merged(const Mark& since) {
  Confinements rooms;
  for (const Merge& merge : std::span(merges_).subspan(since.merges)) {
    for (const TermId half : {merge.from, merge.into}) {
      if (classes_[half].room)
        rooms.emplace_back(half, *std::exchange(changed(half).room, std::nullopt));
    }
  }
  return std::ranges::all_of(rooms,
                             [&](const auto& entry) { return confine(entry.first, entry.second); });
}

std::optional<std::vector<TermId>> Graph::open_classes(TermId id) const {
  std::vector<TermId> open;
  std::unordered_map<TermId, bool> is_finished;
  // Each class on the way down, and how many of its children have been entered.
  std::vector<std::pair<TermId, std::size_t>> way;
  const auto enter = [&](TermId term) {
    const auto [entry, is_new] = is_finished.try_emplace(root(term), false);
    if (is_new) way.emplace_back(entry->first, 0);
    return is_new || entry->second;
  };
  enter(id);
  while (!way.empty()) {
    const TermId here = way.back().first;
    const Term& term = value(here);
    if (way.back().second < term.children.size()) {
      if (!enter(term.children[way.back().second++])) return std::nullopt;
      continue;
    }
    if (term.is_open()) open.push_back(here);
    is_finished[here] = true;
    way.pop_back();
  }
  return open;
}

void Graph::roll_back(const Mark& mark) {
  for (; changes_.size() > mark.changes; changes_.pop_back())
    classes_[changes_.back().first] = std::move(changes_.back().second);
  for (; terms_.size() > mark.terms; terms_.pop_back(), classes_.pop_back()) {
    const Term& term = terms_.back();
    if (term.is_open())
      is_symbol(term) ? symbols_.erase(term.dim.name) : identities_.erase(identity_of(term));
  }
  merges_.resize(mark.merges);
}

std::vector<Graph::Merge> Graph::commit() {
  changes_.clear();
  return std::exchange(merges_, {});
}

}  // namespace assay::engine::types

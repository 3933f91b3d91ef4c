#include "assay/reference/types/solver.hpp"

#include <algorithm>
#include <stdexcept>

namespace assay::reference::types {
namespace {

/// `what()` is the code.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void require(bool holds, const char* code) {
  if (!holds) throw Failure(code);
}

bool has(const Term& term, Form form) {
  return contains(term, [&](const Term& part) { return part.form == form; });
}

bool has_open_declaration(const Term& term) {
  return contains(term, [](const Term& part) {
    return part.form == Form::data && (!unknowns(part).empty() || has(part, Form::any));
  });
}

Term closed(const Term& term) {
  Term named = with_binders(term);
  require(!has(named, Form::position) && !has(named, Form::placeholder), "escape");
  return named;
}

/// The user's names come before made-up ones.
bool names_class(const Term& a, const Term& b) {
  return std::pair(a.name.starts_with('#'), a.name) < std::pair(b.name.starts_with('#'), b.name);
}

}  // namespace

Term Solver::made_up(Form form) { return {form, "#" + std::to_string(++names_made_)}; }

Term Solver::admit(const Term& written) {
  require(!has_open_declaration(written), "mismatch");
  Term term = map_leaves(with_positions(written), [&](const Term& leaf) {
    return leaf.form == Form::any ? made_up(Form::symbol) : leaf;
  });
  admitted_.push_back(term);
  return term;
}

Term Solver::solved(const Term& term) const {
  return map_leaves(term, [&](const Term& leaf) {
    const auto found = leaf.is_unknown() ? values_.find(text(leaf)) : values_.end();
    return found == values_.end() ? leaf : found->second;
  });
}

void Solver::give(const Term& unknown, const Term& value) {
  require(!contains(value, [&](const Term& part) { return part == unknown; }), "occurs");
  values_[text(unknown)] = value;
  for (auto& [name, known] : values_) known = solved(known);
}

void Solver::equate(const Term& left, const Term& right) {
  const Term a = solved(left);
  const Term b = solved(right);
  if (a == b) return;
  if (a.is_unknown() && !(b.is_unknown() && names_class(a, b))) return give(a, b);
  if (b.is_unknown()) return give(b, a);
  if (a.form == Form::tensor && b.form == Form::tensor) {
    require(a.name == b.name, "dtype");
    require(a.parts.size() == b.parts.size(), "rank");
  }
  require(same_head(a, b), a.is_size() ? "dim" : "mismatch");
  for (std::size_t i = 0; i < a.parts.size(); ++i) equate(a.parts[i], b.parts[i]);
}

void Solver::check_scopes() const {
  for (const Term& term : admitted_) closed(solved(term));
  for (const Term& made : instance_holes_)
    require(!has(with_binders(solved(made)), Form::position), "escape");
}

Term Solver::instance(const Term& function, Form of) {
  Term body = with_binders(function);
  Replacements parameters;
  for (const std::string& binder : body.binders)
    instance_holes_.push_back(parameters[binder] = made_up(of));
  body.binders.clear();
  body = substituted(body, parameters);
  require(!has_open_declaration(body), "mismatch");
  return with_positions(body);
}

Term Solver::unify_or_throw(const Term& left, const Term& right, Protect protect) {
  const Term a = admit(left);
  const Term b = admit(right);
  const Term& guarded = protect == Protect::left ? a : b;
  const Term before = solved(guarded);
  const bool are_functions = a.form == Form::function && b.form == Form::function;
  const bool left_has_more = are_functions && a.binders.size() > b.binders.size();
  if (are_functions && a.binders.size() != b.binders.size()) {
    const Term first = instance(a, left_has_more ? Form::hole : Form::placeholder);
    equate(first, instance(b, left_has_more ? Form::placeholder : Form::hole));
  } else {
    equate(a, b);
  }
  check_scopes();
  require(protect == Protect::neither || is_instance(before, solved(guarded)), "protected");
  return closed(solved(left_has_more ? b : a));
}

Answer Solver::unify(const Term& left, const Term& right, Protect protect) {
  const Solver before = *this;
  try {
    return {unify_or_throw(left, right, protect)};
  } catch (const Failure& failure) {
    *this = before;
    return {{}, failure.what()};
  }
}

Answer Solver::resolve(const Term& type) const {
  try {
    return {closed(solved(Solver(*this).admit(type)))};
  } catch (const Failure& failure) {
    return {{}, failure.what()};
  }
}

bool Solver::add_relation(const Term& relation) {
  const std::set<std::string> known{"Identity", "WhenKnown", "Broadcast", "BroadcastCompare"};
  if (relation.form != Form::relation || !known.contains(relation.name) || !resolve(relation).type)
    return false;
  pending_.push_back({admit(relation)});
  return true;
}

bool Solver::broadcast_axis(const Term& x, const Term& y, const Term& z) {
  const Term one{Form::constant, "1"};
  if (x == y || x == one || y == one) {
    equate(z, x == one ? y : x);
    return true;
  }
  require(x.is_unknown() || y.is_unknown(), "broadcast");
  if (!x.is_unknown() || !y.is_unknown()) equate(z, x.is_unknown() ? y : x);
  return false;
}

bool Solver::broadcast(const Term& relation) {
  require(relation.parts.size() == 3, "relation");
  Term a = relation.parts[0];
  Term b = relation.parts[1];
  for (const Term& input : {a, b})
    require(input.form == Form::tensor || input.form == Form::hole, "relation");
  if (a.form == Form::hole || b.form == Form::hole) return false;
  require(a.name == b.name, "dtype");
  while (a.parts.size() < b.parts.size()) a.parts.insert(a.parts.begin(), {Form::constant, "1"});
  while (b.parts.size() < a.parts.size()) b.parts.insert(b.parts.begin(), {Form::constant, "1"});
  Term out{Form::tensor, relation.name == "Broadcast" ? a.name : "bool"};
  for (std::size_t axis = 0; axis < a.parts.size(); ++axis) {
    out.parts.push_back(made_up(Form::symbol));
    pending_.push_back({{Form::relation, "Axis", {a.parts[axis], b.parts[axis], out.parts[axis]}}});
  }
  equate(relation.parts[2], out);
  return true;
}

bool Solver::run(const Term& relation) {
  const Terms& arguments = relation.parts;
  if (relation.name == "Axis") return broadcast_axis(arguments[0], arguments[1], arguments[2]);
  if (relation.name.starts_with("Broadcast")) return broadcast(relation);
  if (relation.name == "WhenKnown") {
    require(arguments.size() == 2, "relation");
    if (has(arguments[0], Form::hole)) return false;
  }
  for (const Term& argument : arguments) equate(arguments[0], argument);
  return true;
}

std::string Solver::solve() {
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      if (pending_[i].is_over) continue;
      const Solver before = *this;
      try {
        const bool is_finished = run(solved(pending_[i].relation));
        pending_[i].is_over = is_finished;
        check_scopes();
      } catch (const Failure&) {
        *this = before;
        pending_[i].is_over = has_failed_ = true;
      }
      changed |= values_ != before.values_ || pending_ != before.pending_;
    }
  }
  const auto is_waiting = [](const Pending& each) {
    return !each.is_over && each.relation.name != "Axis";
  };
  return has_failed_ ? "error" : std::ranges::any_of(pending_, is_waiting) ? "stuck" : "solved";
}

}  // namespace assay::reference::types

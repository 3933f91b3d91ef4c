#include "assay/engine/solver/solver.hpp"

#include <algorithm>
#include <set>

#include "assay/engine/solver/agenda.hpp"
#include "assay/engine/solver/conversion.hpp"
#include "assay/engine/solver/relations.hpp"
#include "assay/engine/solver/unification.hpp"

namespace assay::engine::types {
namespace {

/// Resolves without a trace. Throws TypeError.
Type look_up(Graph& graph, const Type& type) {
  const Graph::Mark start = graph.mark();
  try {
    Type found = resolved(graph, import_type(graph, without_any(type)));
    graph.roll_back(start);
    return found;
  } catch (const TypeError&) {
    graph.roll_back(start);
    throw;
  }
}

/// For a diagnostic. A type that cannot be resolved is shown as it was written.
Type shown(Graph& graph, const Type& type) {
  try {
    return look_up(graph, type);
  } catch (const TypeError&) {
    return type;
  }
}

/// Runs `attempt`. If that fails, it is undone, and the error gets the two types.
template <class Attempt>
auto between(Graph& graph, const Type& left, const Type& right, const Attempt& attempt) {
  const Graph::Mark start = graph.mark();
  try {
    return attempt();
  } catch (TypeError& error) {
    graph.roll_back(start);
    error.diagnostic.left = shown(graph, left);
    error.diagnostic.right = shown(graph, right);
    throw;
  }
}

/// The side with more parameters gets new holes for them, and the other rigid placeholders.
TermId instantiated(Graph& graph, const Type& function, bool is_more_general) {
  std::vector<TermId> parameters;
  for (const Type& parameter : function.parameters()) {
    parameters.push_back(
        is_more_general ? graph.add_variable({Term::Sort::hole, hole("", parameter.head().kind)})
                        : graph.add({Term::Sort::placeholder}));
    graph.confine(parameters.back(), {.takes_placeholders = true});
  }
  return import_instance(graph, function, parameters);
}

void check_protected(const Graph& graph, const std::vector<TermId>& variables) {
  std::set<TermId> roots;
  for (const TermId variable : variables) {
    if (!graph.value(variable).is_open() || !roots.insert(graph.root(variable)).second)
      throw TypeError({Code::protection, "the protected side would change"});
  }
}

Type unified(Graph& graph, const Type& left, const Type& right, Protect protect) {
  const TermId a = import_closed(graph, left);
  const TermId b = import_closed(graph, right);
  const auto guarded = [&](TermId side, Protect which) {
    return protect == which || protect == Protect::both ? graph.open_classes(side).value()
                                                        : std::vector<TermId>{};
  };
  const std::array guards{guarded(a, Protect::left), guarded(b, Protect::right)};
  const bool are_functions = left.is(Form::function) && right.is(Form::function);
  const auto surplus =
      are_functions ? std::ssize(left.parameters()) - std::ssize(right.parameters()) : 0;
  if (surplus == 0) {
    unify_terms(graph, a, b);
  } else {
    const TermId instance = instantiated(graph, left, surplus > 0);
    unify_terms(graph, instance, instantiated(graph, right, surplus < 0));
  }
  for (const std::vector<TermId>& variables : guards) check_protected(graph, variables);
  return resolved(graph, surplus > 0 ? b : a);
}

/// One run of one rule. The checks that it leaves count only if it does not fail.
class Run final : public Reporter {
 public:
  Run(Graph& graph, const Task& task) : graph_(graph), task_(task) {}

  std::vector<Task> checks;

  const Span& span() const override { return task_.span; }

  void assign(const Type& left, const Type& right) override {
    between(graph_, left, right, [&] {
      const TermId a = import_closed(graph_, without_any(left));
      unify_terms(graph_, a, import_closed(graph_, without_any(right)));
    });
  }

  void keep(Types arguments, Rule check) override {
    const TermId term = import_closed(graph_, without_any(relation("Check", std::move(arguments))));
    checks.push_back({term, std::move(check), task_.span, task_.relation, true});
  }

 private:
  Graph& graph_;
  const Task& task_;
};

}  // namespace

class Solver::State {
 public:
  Graph graph;
  Agenda agenda;
  std::map<std::string, Rule> rules;
  std::vector<Diagnostic> diagnostics;
  bool has_failed_relation = false;

  /// What `attempt` gives, or else a diagnostic at `span` and no other change.
  template <class Attempt>
  auto atomically(const Span& span, const Attempt& attempt) -> std::optional<decltype(attempt())> {
    const Graph::Mark start = graph.mark();
    try {
      auto result = attempt();
      agenda.wake(graph.commit());
      return result;
    } catch (const TypeError& error) {
      diagnostics.push_back(error.diagnostic);
    } catch (const std::exception& error) {
      diagnostics.push_back({Code::relation, error.what()});
    }
    graph.roll_back(start);
    diagnostics.back().span = span;
    return std::nullopt;
  }

  void run(std::size_t number) {
    const Task& task = agenda[number];
    Run reporter(graph, task);
    const auto progress = atomically(task.span, [&] {
      const std::vector<TermId> variables = graph.open_classes(task.term).value();
      const Type relation = resolved(graph, task.term);
      const Progress answer = task.rule(relation, reporter);
      if (answer == Progress::failed)
        Reporter::fail({Code::relation, relation.name() + " does not hold", {}, relation});
      // It watches before the commit, so that its own doing wakes it too.
      if (answer == Progress::waiting) agenda.watch(number, variables);
      if (answer == Progress::finished) agenda.retire(number);
      return answer;
    });
    if (progress) {
      for (Task& check : reporter.checks) agenda.add(std::move(check));
      return;
    }
    diagnostics.back().relation = task.relation;
    has_failed_relation = true;
    agenda.retire(number);
  }
};

Solver::Solver() : state_(std::make_unique<State>()) {
  state_->rules = {{"Identity", identity},
                   {"WhenKnown", when_known},
                   {"Broadcast", broadcast},
                   {"BroadcastCompare", broadcast_compare}};
}

Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

void Solver::define(std::string name, Rule rule) {
  state_->rules[std::move(name)] = std::move(rule);
}
void Solver::wake_all() { state_->agenda.wake_all(); }
const std::vector<Diagnostic>& Solver::diagnostics() const { return state_->diagnostics; }

std::optional<Type> Solver::unify(const Type& left, const Type& right, const Span& span,
                                  Protect protect) {
  Graph& graph = state_->graph;
  return state_->atomically(span, [&] {
    return between(graph, left, right,
                   [&] { return unified(graph, without_any(left), without_any(right), protect); });
  });
}

std::optional<Type> Solver::resolve(const Type& type) {
  return state_->atomically(type.span(), [&] { return look_up(state_->graph, type); });
}

std::optional<std::size_t> Solver::add_relation(const Type& relation) {
  const auto found = state_->rules.find(relation.name());
  return add_relation(relation, found == state_->rules.end() ? nullptr : found->second);
}

std::optional<std::size_t> Solver::add_relation(const Type& relation, Rule rule) {
  return state_->atomically(relation.span(), [&] {
    if (!relation.is(Form::relation) || !rule)
      Reporter::fail({Code::relation, "this is no known relation", {}, relation});
    const std::size_t number = state_->agenda.next_number();
    state_->agenda.add({import_closed(state_->graph, without_any(relation)), std::move(rule),
                        relation.span(), number});
    return number;
  });
}

Status Solver::solve() {
  while (const auto task = state_->agenda.take()) state_->run(*task);
  if (state_->has_failed_relation) return Status::error;
  return state_->agenda.has_waiting_relation() ? Status::stuck : Status::solved;
}

}  // namespace assay::engine::types

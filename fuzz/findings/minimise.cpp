#include "assay/fuzz/findings/minimise.hpp"

#include <algorithm>

#include "assay/oracles/backends/process_backend.hpp"
#include "assay/oracles/judging/comparison.hpp"
#include "assay/oracles/judging/ensemble.hpp"
#include "assay/oracles/judging/same_graph.hpp"
#include "assay/properties/shrink/names.hpp"
#include "assay/properties/shrink/shrink.hpp"
#include "assay/reference/work.hpp"

namespace assay::fuzz {
namespace {

/// One unit is about the work of judging one element.
constexpr std::int64_t shrink_budget = 1'500'000;
/// A wrong result may claim any shape over one element of storage.
constexpr std::int64_t largest_seen = 1 << 20;
constexpr std::int64_t cost_of_a_run = 600;
constexpr std::int64_t cost_of_a_hang = shrink_budget / 6;

/// The scalars that the reference may work out over all candidates, second opinions included.
constexpr std::int64_t reference_budget = 6'000'000;

bool is_same_failure(const Traits& wanted, const Traits& found) {
  return found.is_kind_of(wanted) && found.operators.empty() == wanted.operators.empty() &&
         std::ranges::includes(wanted.operators, found.operators) &&
         found.features.contains("alias") == wanted.features.contains("alias");
}

/// A grave failure must not slide into a mild neighbour, which may be another defect.
struct Floor {
  explicit Floor(const Failure& start)
      : gravity(gravity_of(start.judgement.verdict)), error(start.error() / 16) {}

  bool admits(const Failure& found) const {
    return gravity_of(found.judgement.verdict) > gravity ||
           (gravity_of(found.judgement.verdict) == gravity && found.error() >= error);
  }

  int gravity;
  double error;
};

/// An error below the normal range convinces nobody, and is often memory that was never written.
bool is_faint(const Failure& failure) {
  const auto& at = failure.judgement.mismatch;
  return at && is_inexact(at->dtype) &&
         oracles::distance(at->truth, at->actual) < float_format(at->dtype).smallest_normal();
}

std::int64_t cost_of(const Program& program, const oracles::Execution& execution) {
  std::int64_t cost = cost_of_a_run;
  for (const Input& input : program.inputs) cost += input.literal.size();
  return execution.stop && execution.stop->kind == oracles::Stop::Kind::hung ? cost_of_a_hang
                                                                             : cost;
}

/// About what the reference takes to work out every step once.
double work_in(const Program& program, const reference::Values& values) {
  double work = 0;
  for (std::size_t step = 0; step < program.steps.size(); ++step)
    work += reference::least_work(program, step, reference::lookup_in(values));
  return work;
}

/// Charges whatever a law's check runs to a budget.
class MeteredBackend final : public oracles::Backend {
 public:
  MeteredBackend(oracles::Backend& inner, std::int64_t& budget) : inner_(inner), budget_(budget) {}

  const oracles::Declaration& declaration() const override { return inner_.declaration(); }

  std::vector<oracles::Execution> run_batch(std::span<const Program> programs) override {
    std::vector<oracles::Execution> executions = inner_.run_batch(programs);
    for (std::size_t i = 0; i < programs.size(); ++i)
      budget_ -= cost_of(programs[i], executions[i]);
    return executions;
  }

 private:
  oracles::Backend& inner_;
  std::int64_t& budget_;
};

Failure minimise_law_case(const Subject& subject, Failure failure,
                          const std::function<bool()>& must_stop) {
  const Traits wanted = Traits::of(failure);
  const auto fails = [&](const properties::SharedCase& candidate, std::int64_t& budget) {
    MeteredBackend backend(*subject.backend, budget);
    Subject metered = subject;
    metered.backend = &backend;
    // A check that runs no program must cost something too.
    budget -= must_stop() ? shrink_budget : cost_of_a_run / 2;
    Failure found = Failure::of(candidate, check(*candidate, metered));
    if (found.judgement.hung) budget -= cost_of_a_hang;
    if (!is_finding(found.judgement.verdict) || !is_same_failure(wanted, Traits::of(found)))
      return false;
    failure = std::move(found);
    return true;
  };
  const properties::SharedCase start = failure.law_case;
  const properties::SharedCase simplest = start->shrunk(shrink_budget, fails);
  // Where no shrink failed, the case may still have been given plainer names.
  std::int64_t unused = 0;
  fails(simplest, unused);
  return failure;
}

/// What the back end gave, and the reference's values for the steps that it fused away.
reference::Values seen_values(const Program& program, const oracles::Execution& execution,
                              const Conventions& conventions) {
  reference::Values values = oracles::values_of(program, execution);
  std::erase_if(values, [&](const auto& entry) {
    return entry.second.size() > largest_seen && program.find_input(entry.first) == nullptr;
  });
  try {
    Conventions stepwise = conventions;
    stepwise.hides_steps = false;
    for (std::size_t step = 0; step < execution.results.size(); ++step) {
      if (execution.results[step].empty()) reference::advance(program, step, values, stepwise);
    }
  } catch (const std::logic_error&) {
    return reference::inputs_of(program);
  }
  return values;
}

/// A crash counts on a step that is not modelled, too.
bool is_case(const Failure& failure, const Conventions& conventions) {
  return properties::is_valid(failure.program, conventions,
                              failure.judgement.verdict == Verdict::crash);
}

/// Candidates that are compiled together share a run of the C++ compiler, but those after the first
/// that fails are wasted.
constexpr std::size_t candidates_at_once = 3;

/// As `local_minimum`, and with the same result. `prepare` gets the candidates that are next in
/// line.
void descend(rc::Shrinkable<Program> tree, std::int64_t budget,
             const std::function<bool(const Program&, std::int64_t&)>& fails,
             const std::function<std::size_t(rc::Seq<rc::Shrinkable<Program>>)>& prepare) {
  rc::Seq<rc::Shrinkable<Program>> children = tree.shrinks();
  for (std::size_t prepared = 0; budget > 0; --prepared) {
    if (prepared == 0) prepared = std::max<std::size_t>(prepare(children), 1);
    auto child = children.next();
    if (!child) break;
    if (!fails(child->value(), budget)) continue;
    tree = *child;
    children = tree.shrinks();
    prepared = 1;
  }
}

/// The graphs that one failure may have a dear compiler compile. Changes of value cost none.
class GraphBudget {
 public:
  /// A fragile failure is worth less.
  GraphBudget(const Failure& failure, bool is_quick)
      : left_(failure.judgement.verdict == Verdict::fragile
                  ? (is_quick ? Left{6, 5, 3} : Left{3, 0, 0})
                  : (is_quick ? Left{16, 10, 12} : Left{12, 6, 8})) {}

  bool has_one_for(const Program& candidate, const Program& now) {
    return account_of(candidate, now) > 0;
  }
  void spend_on(const Program& candidate, const Program& now) { --account_of(candidate, now); }

 private:
  /// Each has its own, so that the many ways to cut a size leave some for dtypes and layouts.
  struct Left {
    int steps, sizes, others;
  };

  int& account_of(const Program& candidate, const Program& now) {
    if (candidate.steps.size() < now.steps.size()) return left_.steps;
    const auto shape = [](const Input& x) { return x.literal.shape; };
    return candidate.inputs.size() == now.inputs.size() &&
                   !std::ranges::equal(candidate.inputs, now.inputs, {}, shape, shape)
               ? left_.sizes
               : left_.others;
  }

  Left left_;
};

Failure with_plain_names(Failure failure) {
  const properties::Renaming renaming = properties::plain_names(failure.program);
  failure.program = properties::with_plain_names(std::move(failure.program));
  if (auto& at = failure.judgement.mismatch; at && !at->left_in.empty())
    at->left_in = renaming.at(at->left_in);
  if (auto& at = failure.judgement.misalias)
    at = {renaming.at(at->result), renaming.at(at->other), at->should_share};
  return failure;
}

Failure minimise_program(oracles::Backend& backend, Failure failure,
                         std::optional<GraphBudget> graphs_left,
                         const std::function<bool()>& must_stop) {
  const Conventions& conventions = backend.declaration().conventions;
  reference::Values values = reference::inputs_of(failure.program);
  bool ends_the_process = true;
  if (!failure.judgement.hung) {
    const oracles::Execution execution = backend.run(failure.program);
    values = seen_values(failure.program, execution, conventions);
    ends_the_process = execution.stop && execution.stop->kind == oracles::Stop::Kind::died;
  }
  Traits wanted = Traits::of(failure);
  const Floor floor(failure);
  // A plainer case may be far dearer, as a transform without its `n` is, and judging a failure
  // takes a dozen evaluations.
  const double dearest = std::max(work_in(failure.program, values), reference_budget / 12.0);
  // Children are only ever asked of the latest failure.
  const auto examine = [&](const Program& program) {
    const auto& mismatch = failure.judgement.mismatch;
    return properties::Failing{program, values, failure.step,
                               mismatch ? std::optional(mismatch->element) : std::nullopt,
                               failure.judgement.is_joint};
  };
  const auto fails = [&](const Program& candidate, std::int64_t& budget) {
    if (must_stop()) {
      budget = 0;
      return false;
    }
    if (conventions.hides_steps && !oracles::is_the_same_graph(candidate, failure.program)) {
      if (graphs_left && !graphs_left->has_one_for(candidate, failure.program)) return false;
      if (!is_case({candidate, 0, failure.judgement}, conventions)) return false;
      if (graphs_left) graphs_left->spend_on(candidate, failure.program);
      // The dearer a compiler is, the more calls it asks for.
      if (!graphs_left) budget -= cost_of_a_run * backend.declaration().calls_per_program / 3;
    }
    const oracles::Execution execution = backend.run(candidate);
    budget -= cost_of(candidate, execution);
    if (work_in(candidate, oracles::values_of(candidate, execution)) > dearest) return false;
    const std::vector<oracles::Judgement> judgements =
        oracles::Judge(candidate)(execution, backend.declaration());
    for (std::size_t step = 0; step < judgements.size(); ++step) {
      if (judgements[step].took_samples)
        budget -= oracles::Ensemble::enough_samples * cost_of(candidate, execution);
      if (!is_finding(judgements[step].verdict)) continue;
      Failure found{candidate, step, judgements[step]};
      if (!is_same_failure(wanted, Traits::of(found)) || !is_case(found, conventions)) continue;
      if (!floor.admits(found) || (is_faint(found) && !is_faint(failure))) continue;
      failure = std::move(found);
      wanted = Traits::of(failure);
      values = seen_values(candidate, execution, conventions);
      return true;
    }
    return false;
  };
  const auto prepare = [&](rc::Seq<rc::Shrinkable<Program>> next) {
    std::vector<Program> graphs;
    std::size_t count = 0;
    GraphBudget left = *graphs_left;
    for (; graphs.size() < candidates_at_once && !must_stop(); ++count) {
      const auto child = next.next();
      if (!child) break;
      Program candidate = child->value();
      if (oracles::is_the_same_graph(candidate, failure.program)) {
        if (graphs.empty()) break;
      } else if (left.has_one_for(candidate, failure.program) &&
                 is_case({candidate, 0, failure.judgement}, conventions)) {
        left.spend_on(candidate, failure.program);
        graphs.push_back(std::move(candidate));
      }
    }
    if (graphs.size() > 1) backend.run_batch(graphs);
    return count;
  };
  const auto tree = properties::shrinkable(failure.program, examine);
  // A candidate that ends the process would take the others with it.
  if (backend.declaration().capabilities.contains(oracles::prepares) && !ends_the_process) {
    descend(tree, shrink_budget, fails, prepare);
  } else {
    properties::local_minimum(tree, shrink_budget, fails);
  }
  return with_plain_names(std::move(failure));
}

/// How `program` fails on that back end, if it is in the way of `like`.
std::optional<Failure> failure_like(const Failure& like, const Program& program,
                                    oracles::Backend& backend) {
  const std::optional<Failure> found = gravest_failure(program, oracles::judge(backend, program));
  return found && is_same_failure(Traits::of(like), Traits::of(*found)) &&
                 Floor(like).admits(*found)
             ? found
             : std::nullopt;
}

/// Many failures show at a stage of the compiler that is ten times quicker. Such a one is shrunk
/// there, and the result is kept if the whole compiler fails on it too.
Failure minimise_compiled(oracles::Backend& backend, Failure failure,
                          const std::function<bool()>& must_stop) {
  const auto quick = failure.judgement.hung ? nullptr : oracles::quick_stage_of(backend);
  if (auto early = quick ? failure_like(failure, failure.program, *quick) : std::nullopt) {
    const Failure small =
        minimise_program(*quick, std::move(*early), GraphBudget(failure, true), must_stop);
    if (auto kept = failure_like(failure, small.program, backend)) return std::move(*kept);
  }
  const GraphBudget graphs(failure, false);
  return minimise_program(backend, std::move(failure), graphs, must_stop);
}

}  // namespace

Failure minimise(const Subject& subject, Failure failure, const std::function<bool()>& must_stop) {
  const auto is_over = [&, last = reference::total_work() + reference_budget] {
    return reference::total_work() > last || must_stop();
  };
  if (failure.law_case) return minimise_law_case(subject, std::move(failure), is_over);
  if (subject.backend->declaration().capabilities.contains(oracles::prepares))
    return minimise_compiled(*subject.backend, std::move(failure), is_over);
  return minimise_program(*subject.backend, std::move(failure), std::nullopt, is_over);
}

}  // namespace assay::fuzz

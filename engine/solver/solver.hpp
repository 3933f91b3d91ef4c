#pragma once

// First-order unification over holes and sizes, with a queue of relations. docs/types.md is the
// manual.

#include <functional>
#include <optional>

#include "assay/engine/solver/diagnostic.hpp"

namespace assay::engine::types {

enum class Progress { finished, waiting, failed };
enum class Status { solved, stuck, error };
/// A protected side may neither get values for its variables nor have two of them merged.
enum class Protect { neither, left, right, both };

class Reporter;

/// Gets its relation with the arguments resolved. What it concludes or rejects must stay right
/// however the open variables are filled later.
using Rule = std::function<Progress(const Type& relation, Reporter& reporter)>;

/// What a running rule may do. A call that fails throws, and the solver undoes the whole run.
class Reporter {
 public:
  virtual ~Reporter() = default;

  virtual const Span& span() const = 0;
  /// Unifies, and never instantiates.
  virtual void assign(const Type& left, const Type& right) = 0;
  /// Leaves a check that is woken like a relation, and never makes the solver `stuck`.
  virtual void keep(Types arguments, Rule check) = 0;

  void assert_equal(const Dim& left, const Dim& right);
  /// Checked as soon as all the dims are constants.
  void assert_that(const Dims& dims, std::function<bool(std::span<const std::int64_t>)> holds,
                   std::string message);
  static Type new_hole() { return hole(); }
  Dim new_size() const { return Dim::unnamed(span()); }
  [[noreturn]] static void fail(Diagnostic diagnostic) { throw TypeError(std::move(diagnostic)); }
};

/// A call that fails changes nothing, but adds one diagnostic.
class Solver {
 public:
  /// It knows Identity, WhenKnown, Broadcast and BroadcastCompare.
  Solver();
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  void define(std::string name, Rule rule);

  /// The common type, resolved.
  std::optional<Type> unify(const Type& left, const Type& right, const Span& span = {},
                            Protect protect = Protect::neither);
  std::optional<Type> resolve(const Type& type);

  /// Queues a relation under the rule that its name defines, and gives its number.
  std::optional<std::size_t> add_relation(const Type& relation);
  std::optional<std::size_t> add_relation(const Type& relation, Rule rule);
  /// Runs the queue until it is empty.
  Status solve();
  /// Queues every waiting relation and kept check, for rules that read state of their own.
  void wake_all();

  const std::vector<Diagnostic>& diagnostics() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace assay::engine::types

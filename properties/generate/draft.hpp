#pragma once

#include <optional>

#include "assay/properties/generate/scope.hpp"
#include "assay/properties/generate/swarm.hpp"
#include "assay/reference/evaluate.hpp"

namespace assay::properties {

/// A tensor of a draft.
struct Value {
  std::string name;
  DType dtype;
  Shape shape;

  std::int64_t rank() const { return std::ssize(shape); }
  operator Argument() const { return {Name{name}}; }
};

/// What the scope's back end takes of an operator.
const oracles::Restriction& restriction_in(const Scope& scope, const Signature& op);

/// A program under construction, with the reference's value for everything in it.
class Draft {
 public:
  Draft(Random& random, const Scope& scope, const Swarm& swarm, DType dtype)
      : random(random), scope(scope), swarm(swarm), dtype(dtype) {}

  Random& random;
  const Scope& scope;
  const Swarm swarm;
  /// The dtype of new tensors, unless the swarm mixes them.
  const DType dtype;
  /// If set, the next step works on this tensor, where its rank allows.
  std::optional<Value> focus;

  const Program& program() const { return program_; }
  const Literal& literal(const std::string& name) const { return values_.at(name); }
  Value value(const std::string& name) const {
    return {name, literal(name).dtype, literal(name).shape};
  }

  /// A new input with these values, laid out as the swarm likes.
  Value input(DType of, const Shape& shape, std::span<const Number> values,
              const std::string& stem = "x");
  /// A new input with drawn values, which may tie with those of `beside`.
  Value fresh(DType of, const Shape& shape, Domain domain = Domain::everywhere,
              const Value* beside = nullptr);
  /// The same, of which the swarm may mask some.
  Value scores(DType of, const Shape& shape, Domain domain = Domain::everywhere);
  /// A new input on the storage of another. Where they do not overlap, it has drawn values.
  Value sharing(const Value& other, const Shape& shape, const Layout& layout);
  /// The inputs so far stay, even if the next step is not valid.
  void keep_inputs() { settled_inputs_ = program_.inputs.size(); }
  /// A new cotangent or tangent.
  Value direction(const Value& like, const std::string& stem);
  Shape shape(std::int64_t min_rank = 0, std::int64_t max_rank = 4);

  /// Every tensor so far that a step may compute with, the latest last.
  std::vector<Value> candidates() const;

  /// The shape of the one result that a step would give, if it is valid.
  std::optional<Shape> shape_of(Step step) const;
  /// That result, which has no name.
  std::optional<Value> result_of(Step step) const;
  /// The first result of the last step.
  Value last() const { return value(program_.steps.back().results.front()); }

  /// Appends a step of one result, if the scope has the operator. A name may end in "_". The
  /// parameters after `arguments` keep their defaults.
  std::optional<Value> put(std::string_view op, std::vector<Argument> arguments);

  /// Appends the step if the reference finds it valid, specified and within the limits. Otherwise
  /// it removes the inputs made since the last step. If the scope allows, it now and then appends
  /// one that is not modelled, which closes the draft. So does one that is too large to work out.
  bool append(Step step, std::size_t results, const std::string& stem = "y");
  /// Its last step has results of which nothing is known, so none can follow.
  bool is_closed() const { return is_closed_; }

  /// Appends a derivative step without evaluating it, so its results are zeros for what follows.
  /// The draft is of no more use if the back end does not declare the step.
  bool append_derivative(Step step, const std::vector<Value>& like, const std::string& stem);

 private:
  std::string new_name(const std::string& stem) const;
  Conventions conventions() const;
  bool is_last_step_declared() const;

  Program program_;
  reference::Values values_;
  std::size_t settled_inputs_ = 0;
  bool is_closed_ = false;
};

}  // namespace assay::properties

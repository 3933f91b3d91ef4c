#pragma once

#include <optional>

#include "assay/properties/generate/draft.hpp"

namespace assay::properties {

/// One step under construction. A recipe sets the arguments that must fit each other, and
/// `finish` draws the rest from what each parameter takes.
class Sketch {
 public:
  Sketch(Draft& draft, const Signature& op)
      : draft(draft), random(draft.random), op_(op), arguments_(op.parameters.size()) {}

  Draft& draft;
  Random& random;
  /// How many results the step has.
  std::size_t results = 1;

  /// The tensor that the step works on, which is an earlier one where the rank allows. It is the
  /// argument of the first tensor parameter, unless that is set otherwise.
  const Value& subject(std::int64_t min_rank = 0, std::int64_t max_rank = 4);
  const Value& adopt(Value as_subject) { return subject_.emplace(std::move(as_subject)); }
  /// A tensor of this shape to go with the subject: of its dtype, or of any if `may_mix`.
  Value companion(const Shape& shape, bool may_mix = false);
  /// A shape that broadcasts with the subject's.
  Shape broadcasting_shape();

  /// An axis as users write it, counted from either end.
  std::int64_t spelled(std::int64_t axis, std::int64_t rank);
  std::int64_t any_axis();
  /// A host number that suits the subject.
  Number number();
  /// That, or a tensor of rank 0.
  Argument scalar();
  /// Whether to make the next argument extreme.
  bool is_extreme() { return draft.swarm.extreme_arguments && random.chance(0.5); }
  std::int64_t extreme_integer();

  const Signature& op() const { return op_; }
  /// By chance, and only if the back end takes any value of this option.
  bool varies(std::string_view parameter, double probability);
  void keep_default(std::string_view parameter) {
    set(parameter, *op_.parameters[*op_.position_of(parameter)].fallback);
  }
  void set(std::string_view parameter, Argument argument);
  void set(std::string_view parameter, std::int64_t whole) {
    set(parameter, Argument::integer(whole));
  }
  void set(std::string_view parameter, const Shape& wholes) {
    set(parameter, Argument::integers(wholes));
  }
  /// The argument of a parameter, which is drawn now if it has not been set.
  const Argument& argument(std::string_view parameter);

  Step finish();

 private:
  Argument draw(const Parameter& parameter);
  Argument draw_tensor(const Parameter& parameter);
  Argument draw_dims();

  const Signature& op_;
  std::vector<std::optional<Argument>> arguments_;
  std::optional<Value> subject_;
  std::optional<Number> last_number_;
};

}  // namespace assay::properties

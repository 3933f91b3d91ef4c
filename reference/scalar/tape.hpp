#pragma once

#include <array>
#include <span>
#include <vector>

#include <optional>
#include "assay/core/conventions.hpp"
#include "assay/core/number.hpp"
#include "assay/reference/scalar/arena.hpp"
#include "assay/reference/scalar/ball.hpp"

namespace assay::reference {

class Tape;
struct Node;

/// A ball that remembers how it was computed. It lives as long as its tape.
class Scalar {
 public:
  Scalar() = default;
  explicit Scalar(const Node* node) : node_(node) {}

  const Node& node() const { return *node_; }
  const Ball& ball() const;
  DType dtype() const;
  Tape& tape() const;
  Scalar operand(std::size_t i) const;
  /// The real part in few digits. It is exact for inputs, so formulas may branch on it.
  Width centre() const { return ball().centre; }
  std::int64_t integer() const { return ball().re.truncated(); }
  /// A real constant in this scalar's precision.
  Scalar constant(const Real& value) const;

  explicit operator bool() const { return node_ != nullptr; }
  bool is(Scalar other) const { return node_ == other.node_; }

 private:
  const Node* node_ = nullptr;
};

/// A scalar rule: ∂y/∂(operand i) · t, written with scalars so that derivatives nest.
struct Rule {
  Scalar (*carry)(Scalar y, std::size_t i, Scalar t) = nullptr;
  /// The partial is a constant, so it holds whatever the operands are.
  bool is_linear = false;
};

struct Node {
  Ball ball;
  DType dtype;
  Tape* tape;
  std::size_t number;
  Rule rule;
  std::span<const Scalar> operands;
  /// For a selection: how many of the first operands may be the one selected.
  std::size_t candidates = 0;
  bool is_input = false;
  bool may_be_nan = false;
  Overflow overflow = Overflow::none;
  bool has_underflowed = false;
  /// It is one of its operands, and either is right.
  bool is_choice = false;
  /// Its ball is unknown, but it is an infinity or NaN.
  bool is_not_finite = false;
};

/// Which implementation the balls must contain.
struct Assumptions {
  Conventions conventions;
  /// 16-bit values are rounded after every primitive, and not only at the end.
  bool rounds_every_primitive = false;
  /// Derivatives are being taken. Then 16-bit values are rounded after every primitive as well,
  /// and whatever is not finite is not judged, but for a mask of -inf.
  bool differentiates = false;
  Infinities infinities = Infinities::as_they_are;
  RangeFault range_fault = RangeFault::none;
  /// The seed of the rounding errors, if they are to be drawn and added.
  std::optional<std::uint64_t> noise;
  /// No dtype is worked with more digits than this.
  int most_digits = 53;
  /// How many derivatives are taken, one of another.
  int order = 0;
  /// Values of 32 bits or fewer are worked in 128 bits too, and not in doubles.
  bool is_precise = false;
  /// Derivatives go on through infinities and NaN, as IEEE arithmetic does.
  bool trusts_infinities = false;
};

/// Owns the scalars of one evaluation, in the order they were computed.
class Tape {
 public:
  explicit Tape(Assumptions assumptions = {});
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  const Assumptions& assumptions() const { return assumptions_; }
  /// What values of a dtype are stored in, and what they are worked in: f32 for 16 bits.
  const Precision& stored(DType dtype) const { return precisions_.at(place_of(dtype)); }
  const Precision& worked(DType dtype) const { return worked_.at(place_of(dtype)); }
  bool shortens(DType dtype) const {
    return !assumptions_.is_precise && is_inexact(dtype) && part_dtype(dtype) != DType::f64;
  }
  /// What sums add up in, and what values are kept in between primitives.
  const Precision& accumulated(DType dtype) const;
  const Precision& carried(DType dtype) const {
    return is_stepwise() ? stored(dtype) : worked(dtype);
  }
  bool allows(Allowance allowance) const { return worked_.front().allowances.has(allowance); }

  /// Whether a value so far was outside its dtype's normal range, or could be in another order.
  bool has_left_range() const { return has_left_range_; }
  void note_size(Width magnitude, DType dtype) {
    has_left_range_ |= stored(dtype).leaves_normal_range(magnitude);
  }
  void note_another_order() { has_left_range_ = true; }
  /// Whether derivatives at values that are not finite are left unjudged. A range fault goes on.
  bool distrusts_infinities() const {
    return assumptions_.differentiates && !assumptions_.trusts_infinities &&
           assumptions_.range_fault == RangeFault::none;
  }

  /// An element of an input. `value` belongs to `dtype`.
  Scalar input(DType dtype, const Number& value);
  /// `x`, unless it is an infinity and the assumptions ask for a stand-in.
  Ball or_stand_in(const Ball& x, DType dtype);
  /// A number in a formula. It is rounded if the dtype cannot hold it.
  Scalar constant(DType dtype, const Real& value);
  /// Adds the result of a primitive, which `ball` holds as worked.
  Node& record(const Ball& ball, DType dtype, Rule rule = {},
               std::span<const Scalar> operands = {});
  /// Adds a result that involves no rounding.
  Node& record_unrounded(const Ball& ball, DType dtype, Rule rule = {},
                         std::span<const Scalar> operands = {});

  /// Libraries agree on a derivative only if these get none, as a symmetric matrix's asymmetry.
  std::vector<Scalar> without_tangent, without_cotangent;

  std::size_t size() const { return nodes_.size(); }
  Scalar operator[](std::size_t number) const { return Scalar(nodes_[number]); }

 private:
  static constexpr std::array real_dtypes{DType::f16, DType::bf16,   DType::f32,
                                          DType::f64, DType::f8e4m3, DType::f8e5m2};
  static std::size_t place_of(DType dtype) {
    const auto place =
        static_cast<std::size_t>(part_dtype(dtype)) - static_cast<std::size_t>(DType::f16);
    return dtype >= DType::f8e4m3 ? place - 3 : place;
  }

  bool is_stepwise() const {
    return assumptions_.rounds_every_primitive ||
           (assumptions_.differentiates && allows(Allowance::backward_in_16_bits));
  }

  Assumptions assumptions_;
  std::int64_t work_limit_;
  std::array<Precision, 6> precisions_;
  std::array<Precision, 6> worked_;
  Arena arena_;
  std::vector<const Node*> nodes_;
  std::optional<Noise> noise_;
  int stand_ins_ = 0;
  bool has_left_range_ = false;
};

inline const Ball& Scalar::ball() const { return node_->ball; }
inline DType Scalar::dtype() const { return node_->dtype; }
inline Tape& Scalar::tape() const { return *node_->tape; }
inline Scalar Scalar::operand(std::size_t i) const { return node_->operands[i]; }
inline Scalar Scalar::constant(const Real& value) const {
  return tape().constant(part_dtype(dtype()), value);
}

}  // namespace assay::reference

// How far one inexact result may be from the truth, as samples of right roundings show it.
#pragma once

#include <functional>
#include <optional>

#include "assay/oracles/judging/ensemble.hpp"
#include "assay/oracles/samples/array.hpp"

namespace assay::oracles {

/// Gives a stretch of a result, from its part `first` on.
using Reader = std::function<void(std::size_t first, std::span<double>)>;
Reader reader_of(const Array& array);

struct ErrorRules {
  /// Of the result as it is given.
  FloatFormat format;
  /// Any element may err by this much, and all alike by the share `least_bias`.
  double floor = 0, least_bias = 0;
  /// Of the terms that cancel in an element.
  double term_roundoff = 0;
  /// How many times its own deviation an element may borrow from the whole result's.
  double borrowing = 0;
  /// Whether sums mix the elements, so that a small one may err as a typical one does.
  bool mixes = false;
  /// Whether an infinite truth is the function's value, and no overflow of f64.
  bool holds_infinities = false;
  /// Whether NaN and the infinities stand for each other, where rounding gives one of them.
  bool confuses_non_finite = false;
  Strictness strictness = judged_once;
};

struct Misfit {
  enum class Test { each, spread, bias };
  /// The most that any test's limit is exceeded, as a factor, and by which.
  double excess = 0;
  Test test = Test::each;
  /// The worst part, its allowance, and how many are outside theirs.
  std::size_t index = 0;
  double allowance = 0;
  std::size_t count = 0;
  /// How many are not finite, as rounding explains.
  std::size_t excused = 0;
  Moments seen, limits;
};

class ErrorModel {
 public:
  /// `own` is what the reference gives in the kernel's dtypes. The arrays must outlive the model.
  ErrorModel(Array truth, std::optional<Array> own, const ErrorRules& rules);

  void add_sample(const Array& sample);
  /// The result with random signs on its terms, so that they do not cancel.
  void add_terms(const Array& terms);
  /// Where the sample is not finite, the result need not be. With no sample, that holds for all.
  void allow_non_finite(const Array* sample);

  struct Jumps {
    double largest = 0;
    /// How many elements had not jumped before.
    std::size_t fresh = 0;
  };
  /// An element that moves far more than `width` roundings explain is at a kink or a tie, and may
  /// move twice as far.
  Jumps add_jumps(const Array& sample, double width);
  /// Each element that jumped may move twice as far as this.
  void level_jumps(double largest);
  void forget_jumps() { leeway_.clear(); }

  Misfit measure(const Reader& given) const { return measure(given, nullptr); }
  /// A flag for each part.
  std::vector<std::uint8_t> outside(const Reader& given) const;
  /// How far the sum is from the true one, as a share of the most that rounding gives.
  double drift(const Reader& given) const;

  std::size_t judged() const { return judged_; }
  /// The truth's root mean square.
  double size() const { return size_ * unit_; }
  double deviation() const { return std::sqrt(pooled_) * unit_; }
  /// Whether the truth is zero, but for the roundings of f64.
  bool is_nil() const { return size() <= 1e-4 * deviation(); }
  bool is_vague() const { return size() < 4 * deviation() && !is_nil(); }
  Moments limits() const;
  const ErrorRules& rules() const { return rules_; }

 private:
  /// The upper half of a double: all of its range in four bytes.
  struct Coarse {
    std::uint32_t bits = 0;
    Coarse() = default;
    explicit Coarse(double x) : bits(std::bit_cast<std::uint64_t>(x) >> 32) {}
    double value() const { return std::bit_cast<double>(std::uint64_t{bits} << 32); }
  };
  struct Stretch;

  template <class Visit>
  void visit(const Visit& each) const;
  void pool();
  void add_limits(Stretch& part) const;
  double rare_error(const Stretch& part, std::size_t i, double given, Misfit& misfit) const;
  Misfit measure(const Reader& given, std::uint8_t* flags) const;
  double as_bias(double product) const { return power_ > 0 ? product / power_ : 0; }

  Array truth_;
  std::optional<Array> own_;
  ErrorRules rules_;
  /// Everything below is in this unit, so that squares stay in range.
  double unit_ = 1;
  double floor_ = 0;
  /// For each part, or empty: sums of squares, how far it may jump, and what it may be if not
  /// finite.
  std::vector<Coarse> squares_, terms_, leeway_;
  std::vector<std::uint8_t> non_finite_;
  int term_samples_ = 0;
  std::vector<Moments> samples_;
  std::size_t judged_ = 0;
  /// The mean and the median of the variances.
  double pooled_ = 0, typical_ = 0;
  double power_ = 0, size_ = 0, chance_bias_ = 0;
};

}  // namespace assay::oracles

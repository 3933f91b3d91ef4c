// Judges answers against their truth and samples of right roundings. It knows nothing of who made
// them: a kernel's call, a model's layer and a test's assertion all fit. Samples are dear, so they
// are drawn only while something misfits.
#pragma once

#include <map>
#include <set>
#include <stdexcept>
#include <variant>

#include "assay/core/verdict.hpp"
#include "assay/oracles/samples/choices.hpp"
#include "assay/oracles/samples/error_model.hpp"

namespace assay::oracles {

/// Nothing can be told. The message says why, in words that many calls share.
struct Undecided : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One result, as it was given and as it should be.
struct Claim {
  std::string name;
  Array given, truth;
  /// What the reference gives in the kernel's dtypes, if it runs in them.
  std::optional<Array> own;
  bool is_derivative = false;
  /// The size of terms that the samples do not show, and that may cancel in any element.
  double hidden_terms = 0;
};

struct SampleRequest {
  enum class Kind {
    rounded,    // what a right kernel might give, with no overflow
    wide,       // with roundings of `sample_width` times the size, and early overflows
    terms,      // with random signs on the terms of derivatives, so that they do not cancel
    nudged,     // at inputs that are nearer than any rounding, and lie on no kink
    reordered,  // with the ties of sorts and maxima broken otherwise
  };
  Kind kind;
  int seed;
  /// If not empty, only these parts of the argument whose gradient is `claim` are nudged: upwards
  /// with an even seed, and downwards with an odd one.
  std::vector<std::uint8_t> focus;
  std::size_t claim = 0;
  /// If not 0, the arrays may be flat, and hold just what `Array::some_numbers(most)` gives.
  std::size_t most = 0;
};

inline constexpr double sample_width = 8;

/// Gives an array for each claim, valid until its next call, or none if it has no such samples.
/// It throws Undecided if it cannot draw one.
using Sampler = std::function<std::vector<Array>(const SampleRequest&)>;

/// What is known of the arithmetic behind the claims.
struct Arithmetic {
  FloatFormat working = float_format(DType::f32);
  /// The coarsest of the 16-bit dtypes in use, and what operands are declared to be rounded to.
  std::optional<FloatFormat> narrow, precision;
  /// Whether the reference sums elements, and whether a right kernel may round a common factor.
  bool has_sums = true, has_rounded_factor = false;
  /// Among hard values many are equal or nearly so, and all their errors may lean one way.
  bool has_ordinary_values = true;
  /// Whether so many may be equal that a sum's errors do not average out.
  bool has_equal_terms = false;
  bool holds_infinities = true;
  Strictness strictness = judged_once;
  /// The names of the allowances that are not in force.
  std::set<std::string> withdrawn;

  bool allows(const std::string& allowance) const { return !withdrawn.contains(allowance); }
};

/// The claim that is most plainly wrong.
struct WrongClaim {
  std::size_t claim = 0;
  Verdict verdict = Verdict::wrong;
  std::string reason;
  /// How many times its limit the error is, and its size relative to the truth, up to 1.
  double excess = HUGE_VAL, error = 1;
  Misfit misfit;
  std::vector<std::string> hints;
};

/// The smallest relative errors that showed when they were planted in a claim.
struct Sensitivity {
  /// A factor on all elements, and errors of either sign, as a share of the result's size.
  double scale = HUGE_VAL, scatter = HUGE_VAL;
};

/// The root mean square of a claim's errors, and the most that it may be. Both are shares of the
/// truth's root mean square.
struct Deviation {
  double seen = 0, allowed = 0;
};

/// Past this excess a few samples settle it.
inline constexpr double gross_excess = 16;

class Comparison {
 public:
  /// `inputs` are those that exact results may be indices into.
  Comparison(std::vector<Claim> claims, Sampler sampler, Arithmetic arithmetic,
             std::vector<Array> inputs = {});

  /// Whether all fit before any further sample is drawn.
  bool fits() const { return suspects_.empty(); }
  /// Nothing if all are right. A quick verdict takes fewer samples, and so allows less.
  /// Throws Undecided.
  std::optional<WrongClaim> verdict(bool is_quick = false);
  /// The excess of another answer to one claim, by the samples so far.
  double excess_of(std::size_t claim, const Array& answer) const;
  /// By the samples so far. Nothing if the claim is exact, or its truth is zero.
  std::optional<Deviation> deviation_of(std::size_t claim) const;
  /// By name, for the inexact claims whose truth is not zero.
  std::map<std::string, Sensitivity> sensitivities(int samples) const;

 private:
  using Kind = SampleRequest::Kind;

  ErrorRules rules_for(const Claim& claim) const;
  ErrorModel* model_of(std::size_t claim) { return std::get_if<ErrorModel>(&judges_[claim]); }
  void draw(const SampleRequest& request,
            const std::function<void(std::size_t, const Array&)>& take);
  bool still_misfits();
  void sample_up_to(int count);
  void add_terms(int count);
  void allow_overflows();
  void allow_kinks(int seed);
  void allow_ties(int count);
  void follow_ties(std::size_t claim, double largest);
  void settle(bool is_quick);
  void require_an_opinion();
  WrongClaim gravest();

  std::vector<Claim> claims_;
  Sampler sampler_;
  Arithmetic arithmetic_;
  std::vector<Array> inputs_;
  std::vector<std::variant<ErrorModel, Choices>> judges_;
  /// The latest measure of each claim.
  std::vector<Misfit> misfits_;
  std::vector<std::size_t> suspects_, misfitted_;
  /// How many samples of roundings and of terms the suspects have.
  int samples_ = 0, term_samples_ = 0;
};

}  // namespace assay::oracles

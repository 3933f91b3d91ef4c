#include "assay/gradcheck/against_reference.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/gradcheck/response.hpp"

namespace assay::gradcheck {
namespace {

struct Variation {
  int scale_exponent;
  bool is_strided;
  const char* words;
};

/// Small inputs bring out an epsilon, and large ones an unstable formula.
constexpr std::array<Variation, 6> variations{{{0, false, "as given"},
                                               {0, true, "non-contiguous"},
                                               {-5, false, "scaled by 1/32"},
                                               {-10, false, "scaled by 1/1024"},
                                               {4, false, "scaled by 16"},
                                               {-2, true, "non-contiguous and scaled by 1/4"}}};
constexpr int samples = 4;
constexpr int wide_samples = 24;

Literal scaled(const Literal& tensor, const std::function<double()>& factor) {
  if (!is_inexact(tensor.dtype)) return tensor;
  Vector values = components(tensor);
  for (double& value : values) value *= factor();
  return tensors_like({{tensor.dtype, tensor.shape}}, values).front();
}

Leaves varied(Leaves inputs, const Variation& variation) {
  for (Leaf& leaf : inputs) {
    if (!leaf.wrt) continue;
    if (variation.scale_exponent != 0)
      leaf.value = scaled(leaf.value, [&] { return std::ldexp(1.0, variation.scale_exponent); });
    if (variation.is_strided) leaf.value = strided(leaf.value);
  }
  return inputs;
}

/// A sum of n terms in the working precision errs by about √n roundoffs, and a library function
/// by 8.
double roundoff_of(const Leaves& inputs, const Tensors& outputs) {
  double stored = 0;
  double longest = 64;
  Tensors all = outputs;
  for (const Leaf& leaf : inputs) all.push_back({leaf.value.dtype, leaf.value.shape});
  for (const Literal& tensor : all) {
    if (is_inexact(tensor.dtype))
      stored = std::max(stored, float_format(tensor.dtype).unit_roundoff());
    longest = std::max(longest, static_cast<double>(tensor.size()));
  }
  return std::max(stored, std::min(stored, 0x1p-24) * std::sqrt(longest));
}

Tensors results_of(Answer answer) {
  std::ranges::move(answer.derivatives, std::back_inserter(answer.outputs));
  return std::move(answer.outputs);
}

class Trial {
 public:
  Trial(const Function& kernel, const Function& plain, Leaves inputs, std::string_view mode,
        const Variation& variation, Random& random)
      : plain_(plain), random_(random), call_{mode, std::move(inputs)} {
    const Answer value = evaluate(kernel, call_.inputs);
    if (!value.modified_inputs.empty())
      throw Ended(Outcome::fail, "the function modifies its input " +
                                     call_.inputs.at(value.modified_inputs.front()).path);
    given_ = value.outputs;
    names_ = value.names;
    output_count_ = given_.size();
    roundoff_ = roundoff_of(call_.inputs, value.outputs);
    if (mode != "value") add_derivatives(kernel, variation.is_strided);
  }

  /// False if the plain function has no result here that the kernel's dtypes could hold.
  bool measure(bool must_run) {
    const Answer answer = plain_(perturbed(0));
    if (answer.stop && must_run)
      throw BadFunction("the reference failed in float64: " + answer.stop->message);
    if (answer.stop) return false;
    const Tensors truth = results_of(answer);
    if (truth.size() != given_.size())
      throw Ended(Outcome::fail,
                  "the function and the reference differ in their number of outputs");
    for (std::size_t i = 0; i < truth.size(); ++i) {
      if (truth[i].shape != given_[i].shape ||
          is_complex(truth[i].dtype) != is_complex(given_[i].dtype))
        throw Ended(Outcome::fail, fmt::format("{} is {}, but the reference's is {}", names_[i],
                                               type_text(given_[i].dtype, given_[i].shape),
                                               type_text(truth[i].dtype, truth[i].shape)));
      // A reference that computes in f32 inside is no better than that.
      const double own = std::max(roundoff_, 8 * float_format(truth[i].dtype).unit_roundoff());
      if (!responses_.emplace_back(names_[i], truth[i], given_[i].dtype, own).is_in_range())
        return false;
    }
    for (int sample = 0; sample < samples; ++sample) add_sample(must_run);
    add(call_, &Response::add_narrow_result, false);
    return true;
  }

  /// Most trials pass at once, so the elements near kinks are looked for only after a misfit.
  std::optional<Discrepancy> judge() {
    if (!first_misfit()) return std::nullopt;
    for (int sample = samples; sample < oracles::Ensemble::enough_samples; ++sample)
      add_sample(false);
    for (int sample = 0; sample < wide_samples; ++sample)
      add(perturbed(4 * roundoff_), &Response::add_wide_sample, false);
    return first_misfit();
  }

  /// A derivative that is worked out from a rounded output keeps its usual error where the
  /// function saturates. The first trial tells the usual sizes.
  void allow_for_saturation(Vector& usual_sizes, const Variation& variation) {
    for (std::size_t i = 0; i < responses_.size(); ++i) {
      if (i == usual_sizes.size()) usual_sizes.push_back(responses_[i].size());
      if (i >= output_count_ && variation.scale_exponent > 0)
        responses_[i].allow_terms_of(usual_sizes[i]);
    }
  }

  std::optional<double> sensitivity() const {
    std::optional<double> weakest;
    for (const Response& response : responses_) weakest = std::max(weakest, response.sensitivity());
    return weakest;
  }

 private:
  void add_derivatives(const Function& kernel, bool is_strided) {
    const bool is_reverse = call_.mode == "vjp";
    const Tensors chosen = chosen_tensors(call_.inputs);
    call_.directions = random_like(is_reverse ? given_ : chosen, random_);
    if (is_strided) std::ranges::transform(call_.directions, call_.directions.begin(), strided);
    const std::vector<std::string> owners = is_reverse ? chosen_paths(call_.inputs) : names_;
    Answer derived = differentiate(kernel, call_, is_reverse ? chosen : given_, owners);
    under_differentiation_ = std::move(derived.outputs);
    std::ranges::move(derived.derivatives, std::back_inserter(given_));
    for (const std::string& owner : owners)
      names_.push_back((is_reverse ? "the gradient of " : "the tangent of ") + owner);
  }

  Call perturbed(double share) {
    const auto factor = [&] { return 1 + share * random_.uniform(-1, 1); };
    Call call{call_.mode, widened(call_.inputs)};
    for (Leaf& leaf : call.inputs) {
      if (leaf.wrt) leaf.value = scaled(leaf.value, factor);
    }
    for (const Literal& direction : call_.directions)
      call.directions.push_back(scaled(widened(direction), factor));
    return call;
  }

  /// With the errors of the steps inside, where the plain function can tell them.
  void add_sample(bool must_run) {
    Call call = call_;
    call.rounding = ++samples_taken_;
    add(perturbed(roundoff_), &Response::add_sample, must_run, results_of(plain_(call)));
  }

  void add(const Call& call, void (Response::*take)(const Literal&), bool must_run,
           const Tensors& errors = {}) {
    Answer answer = plain_(call);
    if (answer.stop && must_run)
      throw BadFunction("near the inputs, the reference failed: " + answer.stop->message);
    Tensors results = results_of(std::move(answer));
    for (std::size_t i = 0; i < errors.size() && errors.size() == results.size(); ++i) {
      Vector sum = components(results[i]);
      if (errors[i].shape == results[i].shape)
        std::ranges::transform(sum, components(errors[i]), sum.begin(), std::plus{});
      results[i] = tensors_like({{results[i].dtype, results[i].shape}}, sum).front();
    }
    for (std::size_t i = 0; i < responses_.size() && results.size() == responses_.size(); ++i)
      (responses_[i].*take)(results[i]);
  }

  std::optional<Discrepancy> first_misfit() const {
    for (std::size_t i = 0; i < responses_.size(); ++i) {
      if (auto found = responses_[i].judge(given_[i])) return found;
      if (i >= under_differentiation_.size() || under_differentiation_[i] == given_[i]) continue;
      if (auto found = responses_[i].judge(under_differentiation_[i])) {
        found->patterns.emplace_back("the function gives this value only under differentiation");
        return found;
      }
    }
    return std::nullopt;
  }

  const Function& plain_;
  Random& random_;
  Call call_;
  /// The outputs, then the derivatives.
  Tensors given_;
  Tensors under_differentiation_;
  std::vector<std::string> names_;
  double roundoff_ = 0;
  int samples_taken_ = 0;
  std::size_t output_count_ = 0;
  std::vector<Response> responses_;
};

std::string types_of(const Leaves& inputs) {
  std::vector<std::string> types;
  for (const Leaf& leaf : inputs)
    types.push_back(leaf.path + ": " + type_text(leaf.value.dtype, leaf.value.shape));
  return fmt::format("{}", fmt::join(types, ", "));
}

}  // namespace

/// A kernel may refuse inputs that the user did not give, such as non-contiguous ones. That is
/// noted.
Result check_against_reference(const Function& kernel, const Function& plain,
                               const InputSource& inputs, std::string_view mode, Random& random) {
  Result result;
  Vector usual_sizes;
  const bool sizes_vary = types_of(inputs(0)) != types_of(inputs(1));
  for (int number = 0; number < std::ssize(variations) * (sizes_vary ? 3 : 1); ++number) {
    const Variation& variation = variations[number % variations.size()];
    const Leaves given = varied(inputs(number), variation);
    const std::string where = fmt::format("with the inputs {}{}", variation.words,
                                          sizes_vary ? " (" + types_of(given) + ")" : "");
    try {
      Trial trial(kernel, plain, given, mode, variation, random);
      const bool is_measured = trial.measure(number == 0);
      trial.allow_for_saturation(usual_sizes, variation);
      if (!is_measured) {
        result.notes.push_back(fmt::format(
            "not judged {}: the reference gives NaN or leaves the dtype's range", where));
      } else if (auto discrepancy = trial.judge()) {
        discrepancy->context = where;
        return {.outcome = Outcome::fail, .discrepancy = discrepancy, .notes = result.notes};
      } else if (const auto seen = trial.sensitivity()) {
        result.sensitivity = std::min(result.sensitivity.value_or(HUGE_VAL), *seen);
      }
    } catch (const BadFunction& refusal) {
      if (number == 0) throw;
      const std::string_view cause = refusal.what();
      result.notes.push_back(
          fmt::format("not judged {}: {}", where, cause.substr(cause.rfind('\n') + 1)));
    }
  }
  if (result.sensitivity.value_or(HUGE_VAL) <= required_sensitivity) return result;
  result.outcome = Outcome::inconclusive;
  result.reason =
      "an error of 5% would not have shown; use larger inputs, inside the function's domain";
  return result;
}

}  // namespace assay::gradcheck

#include "assay/gradcheck/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/gradcheck/against_itself.hpp"
#include "assay/gradcheck/kinks.hpp"
#include "assay/gradcheck/search.hpp"

namespace assay::gradcheck {
namespace {

Result concluded(std::string title, const std::function<Result()>& attempt) {
  Result result;
  try {
    result = attempt();
  } catch (const Ended& ended) {
    result = {.outcome = ended.outcome, .reason = ended.what()};
  } catch (const OutOfBudget&) {
    result = {.outcome = Outcome::inconclusive, .reason = "the budget is spent; raise --budget"};
  }
  result.title = std::move(title);
  return result;
}

/// (inputs, cotangents) ↦ gradients, whose first derivatives are the function's second.
Function gradient_of(const Function& function, std::size_t input_count) {
  return [=](const Call& call) {
    Call inner{"vjp", call.inputs};
    for (const Leaf& cotangent : std::span(call.inputs).subspan(input_count))
      inner.directions.push_back(cotangent.value);
    inner.inputs.resize(input_count);
    if (call.mode == "vjp")
      return function({"vjp.vjp", inner.inputs, call.directions, inner.directions});
    Answer answer = function(inner);
    Answer gradients{.outputs = std::move(answer.derivatives), .stop = answer.stop};
    for (const std::size_t place : chosen_places(inner.inputs))
      gradients.names.push_back("the gradient of " + inner.inputs[place].path);
    return gradients;
  };
}

Leaves with_cotangents(const Function& function, Leaves inputs, Random& random) {
  const Answer value = evaluate(function, inputs);
  Tensors cotangents = random_like(value.outputs, random);
  for (std::size_t i = 0; i < cotangents.size(); ++i)
    inputs.push_back({"the cotangent of " + value.names[i], std::move(cotangents[i]), true});
  return inputs;
}

/// Whether the inputs are narrower than f64, and the function carries f64 through.
bool widens(const Function& function, const Leaves& inputs) try {
  const auto is_wide = [](const Literal& tensor) { return part_dtype(tensor.dtype) == DType::f64; };
  if (std::ranges::all_of(chosen_tensors(inputs), is_wide)) return false;
  const Answer answer = function({"value", widened(inputs)});
  return !answer.stop && !answer.outputs.empty() && std::ranges::all_of(answer.outputs, is_wide) &&
         !function({"vjp", widened(inputs), answer.outputs}).stop;
} catch (const OutOfBudget&) {
  return false;
}

class Checker {
 public:
  Checker(Function function, Leaves inputs, std::string mode, std::string title,
          const Options& options)
      : function_(std::move(function)),
        inputs_(std::move(inputs)),
        mode_(std::move(mode)),
        title_(std::move(title)),
        options_(options),
        random_(options.seed) {}

  /// The formula is the same in every dtype, and shows most sharply in the widest.
  void add_results(std::vector<Result>& results) {
    Result narrow = differences(function_, inputs_, title_ + " by finite differences");
    const bool has_other_fault = narrow.outcome == Outcome::fail && !narrow.discrepancy;
    if (has_other_fault || !widens(function_, inputs_)) return results.push_back(std::move(narrow));
    Result wide =
        differences(function_, widened(inputs_), title_ + " by finite differences in float64");
    if (narrow.outcome == Outcome::inconclusive && wide.outcome == Outcome::pass)
      narrow = against_itself();
    if (wide.outcome == Outcome::fail) {
      wide.notes.emplace_back(
          "the gap is there in float64, so the formula is wrong, and it is not rounding");
    } else if (narrow.outcome == Outcome::fail && wide.outcome == Outcome::pass) {
      narrow.notes.emplace_back(
          "it passes in float64, so the gap comes from rounding or from code for this dtype alone");
    }
    results.push_back(std::move(narrow));
    if (wide.outcome != Outcome::inconclusive) results.push_back(std::move(wide));
  }

  /// The inputs are ours here, so what the function refuses or leaves open is only noted.
  void add_kinks(std::vector<Result>& results) {
    const Leaves inputs = widens(function_, inputs_) ? widened(inputs_) : inputs_;
    if (options_.evaluations_left() <= 0) {
      results.back().notes.emplace_back("zeros and ties were not tried: the budget is spent");
      return;
    }
    const double least_gap = 1e-6 *
                             root_mean_square(components(function_({"value", inputs}).outputs)) /
                             root_mean_square(components(chosen_tensors(inputs)));
    for (const auto& [makes_zeros, words] :
         {std::pair(true, "with some inputs zero"), {false, "with some inputs tied"}}) {
      Result result{.outcome = Outcome::inconclusive};
      try {
        const std::string title = fmt::format("{} by finite differences, {}", title_, words);
        result = makes_zeros
                     ? differences(function_, with_zeros(inputs, random_), title, 16)
                     : differences(with_ties(function_, inputs, random_), inputs, title, 16);
      } catch (const BadFunction&) {
        result.reason = "the function refuses them";
      }
      // The gap must count beside the given inputs' derivatives, which these may all lack.
      const auto& found = result.discrepancy;
      if (found && !(std::abs(found->given - found->expected) < least_gap))
        return results.push_back(std::move(result));
      if (found) continue;
      if (result.outcome != Outcome::pass)
        results.back().notes.push_back(
            fmt::format("not judged {}: {}", words,
                        result.reason.substr(0, result.reason.find_first_of(";\n"))));
    }
  }

 private:
  /// It may take a share of the evaluations that are left, and 1/`part` of the usual number.
  Result differences(const Function& function, const Leaves& inputs, std::string title,
                     std::int64_t part = 1) {
    return concluded(std::move(title), [&] {
      Problem problem(function, inputs);
      const auto searches = static_cast<std::int64_t>(options_.modes.size()) + options_.order;
      return search(problem,
                    {mode_ == "jvp", options_.budget / part, options_.traces_steps,
                     options_.evaluations_left() / searches},
                    random_);
    });
  }

  Result against_itself() {
    return concluded(title_ + " against its own float64", [&] {
      if (options_.against_float64) return options_.against_float64(title_);
      checking::Problem problem;
      set_up(problem, function_, inputs_);
      return against_float64(problem, mode_);
    });
  }

  Function function_;
  Leaves inputs_;
  std::string mode_;
  std::string title_;
  const Options& options_;
  Random random_;
};

}  // namespace

std::vector<Result> check(const Function& function, const Leaves& inputs, const Options& options) {
  if (chosen_places(inputs).empty())
    throw BadFunction("there is no floating-point input to differentiate by");
  std::vector<Result> results;
  std::vector<Checker> checkers;
  checkers.reserve(options.modes.size());
  for (const std::string& mode : options.modes)
    checkers.emplace_back(function, inputs, mode, mode, options).add_results(results);
  if (options.order == 2 && outcome_of(results) != Outcome::fail) {
    if (options.evaluations_left() > 0) {
      Random random(options.seed + 1);
      Checker(gradient_of(function, inputs.size()), with_cotangents(function, inputs, random),
              "vjp", "vjp.vjp", options)
          .add_results(results);
    } else {
      results.push_back(concluded("vjp.vjp", []() -> Result { throw OutOfBudget(); }));
    }
  }
  for (Checker& checker : checkers) {
    if (outcome_of(results) == Outcome::pass && options.tries_kinks) checker.add_kinks(results);
  }
  return results;
}

Outcome outcome_of(std::span<const Result> results) {
  return results.empty() ? Outcome::inconclusive
                         : std::ranges::max_element(results, {}, &Result::outcome)->outcome;
}

}  // namespace assay::gradcheck

#include "assay/gradcheck/problem.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::gradcheck {
namespace {

using oracles::Stop;

bool same_types(const Tensors& a, const Tensors& b) {
  return std::ranges::equal(a, b, [](const Literal& x, const Literal& y) {
    return x.shape == y.shape && x.dtype == y.dtype;
  });
}

}  // namespace

Answer evaluate(const Function& function, const Leaves& inputs) {
  Answer answer = function({.mode = "value", .inputs = inputs, .describe = true});
  if (answer.stop) throw BadFunction("the function failed: " + answer.stop->message);
  if (answer.outputs.empty()) throw BadFunction("the function returns no floating-point array");
  for (std::size_t i = answer.names.size(); i < answer.outputs.size(); ++i)
    answer.names.push_back(answer.outputs.size() == 1 ? "output" : fmt::format("output[{}]", i));
  return answer;
}

Answer differentiate(const Function& function, const Call& call, const Tensors& like,
                     const std::vector<std::string>& names) {
  Answer answer = function(call);
  if (answer.stop && answer.stop->kind == Stop::Kind::unsupported)
    throw Ended(Outcome::inconclusive,
                fmt::format("there is no {} to check: {}; give a NumPy function its --vjp, or "
                            "check values alone with --modes value and a reference",
                            call.mode, answer.stop->message));
  if (answer.stop) {
    const bool is_dense = std::ranges::all_of(call.directions, &Literal::is_dense);
    throw Ended(Outcome::fail, fmt::format("the {} failed{}: {}", call.mode,
                                           is_dense ? "" : " on a non-contiguous cotangent",
                                           answer.stop->message));
  }
  if (answer.derivatives.size() != like.size())
    throw Ended(Outcome::fail, fmt::format("the {} gives {} derivatives, not {}", call.mode,
                                           answer.derivatives.size(), like.size()));
  for (std::size_t i = 0; i < like.size(); ++i) {
    const Literal& given = answer.derivatives[i];
    if (given.shape == like[i].shape && is_complex(given.dtype) == is_complex(like[i].dtype))
      continue;
    throw Ended(
        Outcome::fail,
        fmt::format("the {} for {} has the wrong {}: it is {}, not {}", call.mode, names[i],
                    given.shape == like[i].shape ? "dtype" : "shape",
                    type_text(given.dtype, given.shape), type_text(like[i].dtype, like[i].shape)));
  }
  return answer;
}

Problem::Problem(Function function, Leaves inputs)
    : function_(std::move(function)), leaves_(std::move(inputs)) {
  for (Leaf& leaf : leaves_) {
    if (leaf.wrt) leaf.value = leaf.value.dense();
    const double size =
        root_mean_square(x_.emplace_back(leaf.wrt ? components(leaf.value) : Vector{}));
    scales_.push_back(size > 0 ? power_of_two_below(size) : 1);
  }
  at_point_ = evaluate(function_, leaves_);
  y_ = components(outputs());
  if (!at_point_.modified_inputs.empty())
    throw Ended(Outcome::fail, "the function modifies its input " +
                                   leaves_.at(at_point_.modified_inputs.front()).path);
  const auto nan = std::ranges::find_if(y_, [](double value) { return std::isnan(value); });
  if (nan != y_.end()) {
    throw Ended(Outcome::inconclusive,
                fmt::format("{} is NaN at these inputs; choose inputs inside the function's domain",
                            output_name(nan - y_.begin())));
  }
  for (int again = 0; again < 2; ++again) {
    check_outputs(evaluate(function_, leaves_).outputs, Outcome::inconclusive,
                  "the function is random; seed it inside the call, or switch its randomness off");
  }
}

/// Another order of summation may change the last digits, but not half of them.
void Problem::check_outputs(const Tensors& again, Outcome outcome, std::string_view cause) const {
  if (!same_types(again, outputs()))
    throw Ended(outcome, fmt::format("{}: the outputs' types change", cause));
  for (std::size_t i = 0, first = 0; i < again.size(); first += component_count(again[i++])) {
    const Vector values = components(again[i]);
    const double share = std::sqrt(std::max(float_format(again[i].dtype).unit_roundoff(), 0x1p-24));
    const double size = root_mean_square(std::span(y_).subspan(first, values.size()));
    for (std::size_t k = 0; k < values.size(); ++k) {
      const double before = y_[first + k];
      if (values[k] == before || std::abs(values[k] - before) <= share * (size + std::abs(before)))
        continue;
      throw Ended(outcome, fmt::format("{}: {} was {:.6g}, and then {:.6g}", cause,
                                       output_name(first + k), before, values[k]));
    }
  }
}

std::string Problem::output_name(std::size_t component) const {
  std::size_t output = 0;
  for (; component >= component_count(outputs()[output]); ++output)
    component -= component_count(outputs()[output]);
  return at_point_.names[output] + component_name(outputs()[output], component);
}

int Problem::digits(std::size_t leaf) const {
  int fewest = float_format(leaves_[leaf].value.dtype).digits;
  for (const Literal& output : outputs())
    fewest = std::min(fewest, float_format(output.dtype).digits);
  return fewest;
}

Direction Problem::random_direction(Random& random) const {
  Direction direction;
  for (const std::size_t leaf : chosen_places(leaves_)) {
    Vector by(x_[leaf].size());
    for (std::size_t i = 0; i < by.size(); ++i)
      by[i] = random.sign() * random.uniform(0.5, 1) *
              (std::isnormal(x_[leaf][i]) ? std::abs(x_[leaf][i]) : scales_[leaf]);
    direction.push_back({leaf, 0, std::move(by)});
  }
  return direction;
}

Leaves Problem::moved(const Direction& direction, double step) const {
  Leaves inputs = leaves_;
  for (const auto& [leaf, first, by] : direction) {
    for (std::size_t i = 0; i < by.size(); ++i)
      set_component(inputs[leaf].value, first + i, x_[leaf][first + i] + step * by[i]);
  }
  return inputs;
}

double Problem::share_taken(const Direction& direction, double step) const {
  if (direction.size() != 1 || direction.front().by.size() != 1) return 1;
  const auto& [leaf, first, by] = direction.front();
  const double x = x_[leaf][first];
  const double taken =
      as_double(nearest(part_dtype(leaves_[leaf].value.dtype), x + step * by.front())) - x;
  return std::isnormal(taken) ? taken / (step * by.front()) : 1;
}

Vector Problem::value_at(const Direction& direction, double step) {
  ++evaluations_;
  const Answer answer = function_({"value", moved(direction, step)});
  if (answer.stop && answer.stop->kind >= Stop::Kind::died)
    throw BadFunction("near the inputs, the function " + answer.stop->message);
  return answer.stop || !same_types(answer.outputs, outputs()) ? Vector(y_.size(), NAN)
                                                               : components(answer.outputs);
}

std::vector<Vector> Problem::gradients(const Leaves& inputs, Tensors cotangents) {
  ++evaluations_;
  const std::vector<std::size_t> places = chosen_places(leaves_);
  const Answer answer = differentiate(function_, {"vjp", inputs, std::move(cotangents)},
                                      chosen_tensors(leaves_), chosen_paths(leaves_));
  if (modes_compared_.insert("vjp").second && !answer.outputs.empty())
    check_outputs(answer.outputs, Outcome::fail,
                  "the function gives another value under differentiation");
  std::vector<Vector> found(leaves_.size());
  for (std::size_t i = 0; i < places.size(); ++i)
    found[places[i]] = components(answer.derivatives[i]);
  return found;
}

Vector Problem::tangents(const Direction& direction) {
  ++evaluations_;
  Vector all;
  for (const std::size_t leaf : chosen_places(leaves_)) {
    const auto start = std::ssize(all);
    all.resize(all.size() + x_[leaf].size());
    for (const Move& move : direction) {
      if (move.leaf == leaf)
        std::ranges::copy(move.by, all.begin() + start + static_cast<std::ptrdiff_t>(move.first));
    }
  }
  const Answer answer =
      differentiate(function_, {"jvp", leaves_, tensors_like(chosen_tensors(leaves_), all)},
                    outputs(), at_point_.names);
  if (modes_compared_.insert("jvp").second && !answer.outputs.empty())
    check_outputs(answer.outputs, Outcome::fail,
                  "the function gives another value under differentiation");
  return components(answer.derivatives);
}

}  // namespace assay::gradcheck

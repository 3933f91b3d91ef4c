#include "assay/engine/autograd/custom.hpp"

#include <algorithm>

#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/tensor/error.hpp"

namespace assay::engine {
namespace {

bool expands_to(const Shape& small, const Shape& large) {
  return small.size() <= large.size() &&
         std::equal(small.rbegin(), small.rend(), large.rbegin(),
                    [](std::int64_t a, std::int64_t b) { return a == b || a == 1; });
}

/// `map`, with a refusal that names the operator if the walk could not fit a result to its place.
Rule::Map checked(const std::string& name, const Rule::Map& map, bool is_reverse) {
  return [=](const Saved& saved, std::size_t input, const Tensor& d) {
    Tensor result = map(saved, input, d);
    const Shape& place = (is_reverse ? saved.inputs[input] : saved.output).shape();
    if (is_reverse ? expands_to(place, result.shape()) : expands_to(result.shape(), place))
      return result;
    throw Error(name + ": its rule for input " + std::to_string(input) + " gave the shape " +
                shape_text(result.shape()) + " for " + shape_text(place));
  };
}

/// The reverse rule is linear in the cotangent, so its own reverse rule is the forward one.
Rule::Map adjoint_of(const std::string& name, const Rule::Map& reverse) {
  return [=](const Saved& saved, std::size_t input, const Tensor& t) {
    const Tensor g = traced(zeros_like(saved.output));
    const Tensor cotangent = to(sum_to(reverse(saved, input, g), t.shape()), t.dtype());
    if (!cotangent.is_traced())
      throw Error(name + ": it needs a forward rule, since its reverse rule is not differentiable");
    const Recording recording = saved.output.is_traced() ? Recording::on : Recording::off;
    return pull_back({cotangent}, {g}, {t}, recording).front();
  };
}

}  // namespace

CustomOperator::CustomOperator(const std::string& name, TensorsFunction value, const Rule& rule)
    : value_(std::move(value)) {
  if (!value_ || !rule.reverse) throw Error(name + ": it needs a value and a reverse rule");
  rule_.reverse = checked(name, rule.reverse, true);
  rule_.forward =
      rule.forward ? checked(name, rule.forward, false) : adjoint_of(name, rule_.reverse);
}

Tensor CustomOperator::operator()(const Tensors& inputs) const {
  Tensors constants = inputs;
  for (Tensor& input : constants) input = input.detached();
  return record(value_(constants), inputs, rule_);
}

}  // namespace assay::engine

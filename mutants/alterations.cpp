#include "assay/mutants/alterations.hpp"

#include <algorithm>

#include "assay/engine/autograd/node.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/literals.hpp"

namespace assay::mutants {
namespace {

using namespace engine;

Rule rule_of(const Map& reverse, const Map& forward) {
  return {[=](const Saved&, std::size_t, const Tensor& g) { return reverse(g); },
          [=](const Saved&, std::size_t, const Tensor& t) { return forward(t); }};
}

bool is_plain(const Call& call, const Tensor& y) {
  const auto fits = [&](const Tensor& x) {
    return x.dtype() == y.dtype() && x.size() > 0 && x.rank() > 0 &&
           as_double(to_literal(all(isfinite(x))).values().front()) != 0;
  };
  const Tensors operands = call.operands();
  return is_floating(y.dtype()) && y.size() > 0 &&
         std::ranges::any_of(operands, is_inexact, &Tensor::dtype) &&
         std::ranges::all_of(operands,
                             [&](const Tensor& x) { return !is_inexact(x.dtype()) || fits(x); });
}

Implementation on_plain_calls(const Formula& formula,
                              Tensor (*join)(const Tensor&, const Tensor&)) {
  return [=](const Call& call) {
    Tensors results = call.results();
    Tensor& y = results.front();
    if (is_plain(call, y)) y = join(to(formula(call.with_operands(widen)), y.dtype()), y);
    return results;
  };
}

Implementation on_inexact_result(const Map& map) {
  return [=](const Call& call) {
    Tensors results = call.results();
    if (is_inexact(results.front().dtype())) results.front() = map(results.front());
    return results;
  };
}

Implementation on_operands(const Map& map) {
  return with_call([=](const Call& call) { return call.with_operands(map); });
}

Map on_elements(const Map& map) {
  return [=](const Tensor& x) { return grafted(to(map(x.detached()), x.dtype()), x); };
}

}  // namespace

Tensor grafted(const Tensor& value, const Tensor& carrier) {
  return record(value.detached(), {carrier}, rule_of(std::identity{}, std::identity{}));
}

Tensor filtered(const Tensor& x, const Map& reverse, const Map& forward) {
  return record(x.detached(), {x}, rule_of(reverse, forward));
}

Implementation valued_as(const Formula& formula) { return on_plain_calls(formula, grafted); }

Implementation differentiated_as(const Formula& formula) {
  return on_plain_calls(formula,
                        [](const Tensor& other, const Tensor& y) { return grafted(y, other); });
}

Implementation with_result(const Map& map) { return on_inexact_result(on_elements(map)); }

Implementation with_operands(const Map& map) { return on_operands(on_elements(map)); }

Implementation with_argument(std::string_view parameter, const Argument& argument) {
  return with_call([=](const Call& call) { return call.with(parameter, argument); });
}

Implementation with_call(const std::function<Call(const Call&)>& alter) {
  return [=](const Call& call) { return alter(call).results(); };
}

Implementation with_cotangent(const Map& map) {
  return on_inexact_result([=](const Tensor& y) { return filtered(y, map); });
}

Implementation with_gradient(const Map& map) {
  return on_operands([=](const Tensor& x) { return filtered(x, map); });
}

Implementation with_tangent(const Map& map) {
  return on_operands([=](const Tensor& x) { return filtered(x, std::identity{}, map); });
}

Tensors search_backwards(const Call& call) {
  const Tensor x = call.x();
  if (!call.has("dim") || x.rank() == 0) return call.results();
  const auto dim = call.get<std::int64_t>("dim");
  Tensors results = call.with("input", flip(x, {dim})).results();
  results.back() = x.shape()[dim < 0 ? dim + std::ssize(x.shape()) : dim] - 1 - results.back();
  return results;
}

Implementation only_if(const Condition& condition, const Implementation& implementation) {
  return [=](const Call& call) { return condition(call) ? implementation(call) : call.results(); };
}

}  // namespace assay::mutants

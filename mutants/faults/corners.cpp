// Faults at special values, at ends and at ties.

#include <cmath>
#include <limits>

#include "assay/engine/engine.hpp"
#include "assay/mutants/alterations.hpp"
#include "assay/mutants/faults/kinds.hpp"

namespace assay::mutants {
namespace {

using namespace engine;

constexpr double infinity = std::numeric_limits<double>::infinity();

Map nan_as(double value) {
  return [=](const Tensor& x) { return where(isnan(x), value, x); };
}

Tensor flushed(const Tensor& x) {
  return where(abs(x) < float_format(x.dtype()).smallest_normal(), 0, x);
}

Implementation shifted(std::string_view parameter, const std::function<bool(std::int64_t)>& where) {
  return with_call([=](const Call& call) {
    const auto given = call.get<std::optional<std::int64_t>>(parameter);
    return given && where(*given) ? call.with(parameter, Argument::integer(*given + 1)) : call;
  });
}

bool is_negative(std::int64_t value) { return value < 0; }

Tensor full_share_for_each_tie(const Call& call) {
  const Tensor x = call.x();
  const auto dims = call.get<Shape>("dim");
  return sum(where(eq(x, amax(x, dims, true)), x, 0), dims, call.get<bool>("keepdim"));
}

Tensors upper_median(const Call& call) {
  if (call.has("dim") || !is_floating(call.x().dtype())) return call.results();
  return {-median(-call.x())};
}

Tensors remainder_for_fmod(const Call& call) {
  if (is_inexact(call.y().dtype())) return call.results();
  return {remainder(call.x(), call.get<Operand>("other"))};
}

}  // namespace

Mutants lost_special_values() {
  return {
      {"relu", "nan-is-zero", with_result(nan_as(0))},
      {"maximum", "skips-nan", with_operands(nan_as(-infinity))},
      {"amin", "skips-nan", with_operands(nan_as(infinity))},
      {"max_pool2d", "skips-nan", with_operands(nan_as(-infinity))},
      {"sort", "nan-first", with_operands(nan_as(-infinity))},
      {"clamp", "nan-is-zero", with_result(nan_as(0))},
      {"mean", "empty-is-zero",
       only_if([](const Call& call) { return call.x().size() == 0; }, with_result(nan_as(0)))},
      {"exp", "saturates", with_result([](const Tensor& y) {
         return where(isinf(y), float_format(y.dtype()).largest(), y);
       })},
      {"sqrt", "flushes-subnormals", with_operands(flushed)},
      {"copysign", "misses-negative-zero", with_operands([](const Tensor& x) { return x + 0; })},
      {"flip", "loses-negative-zero", with_result([](const Tensor& y) { return y + 0; })},
      {"where", "by-arithmetic",
       [](const Call& call) {
         const Tensor y = call.y();
         const Tensor unread = call.with("condition", !call.x()).y();
         return Tensors{is_floating(y.dtype()) ? where(isfinite(unread), y, std::nan("")) : y};
       }},
  };
}

Mutants off_by_one() {
  return {
      {"tril", "negative-diagonal", shifted("diagonal", is_negative)},
      {"select", "negative-index", shifted("index", [](std::int64_t index) { return index < -1; })},
      {"embedding", "negative-padding-index",
       shifted("padding_idx", [](std::int64_t index) { return index < -1; })},
      {"std", "correction", with_call([](const Call& call) {
         return call.number("correction") > 1 ? call.with("correction", number(1)) : call;
       })},
      {"linspace", "end-left-out",
       [](const Call& call) {
         const auto steps = call.get<std::int64_t>("steps");
         return Tensors{narrow(call.with("steps", Argument::integer(steps + 1)).y(), 0, 0, steps)};
       }},
      {"pad", "reflect-repeats-the-edge", with_call([](const Call& call) {
         const bool reflects = call.get<Padding>("mode") == Padding::reflect;
         return reflects ? call.with("mode", {std::string("replicate")}) : call;
       })},
      {"remainder", "sign-of-the-dividend",
       [](const Call& call) {
         return is_inexact(call.y().dtype()) ? call.results()
                                             : Tensors{fmod(call.x(), call.get<Operand>("other"))};
       }},
      {"fmod", "sign-of-the-divisor", remainder_for_fmod},
      {"median", "upper-of-two", upper_median},
  };
}

Mutants wrong_ties() {
  return {
      {"argmax", "last-of-ties", search_backwards},
      {"min", "last-of-ties", search_backwards},
      {"sort", "not-stable", search_backwards},
      {"round", "half-away-from-zero", valued_as([](const Call& call) {
         const Tensor x = call.x();
         return call.number("decimals") != 0 ? call.y()
                                             : where(eq(abs(frac(x)), 0.5), x + frac(x), call.y());
       })},
      {"searchsorted", "always-left", with_call([](const Call& call) {
         return call.with("right", flag(false)).with("side", Argument{});
       })},
      {"le", "strict",
       [](const Call& call) { return Tensors{lt(call.x(), call.get<Operand>("other"))}; }},
      {"amax", "full-share-for-each-tie", differentiated_as(full_share_for_each_tie)},
  };
}

}  // namespace assay::mutants

// The elementwise operators, the reductions and those that move elements.

#include "assay/oracles/ggml/operators.hpp"

#include <algorithm>
#include <cmath>

namespace assay::oracles::ggml {
namespace {

using enum DType;
using Unary = ggml_tensor* (*)(ggml_context*, ggml_tensor*);
using Binary = ggml_tensor* (*)(ggml_context*, ggml_tensor*, ggml_tensor*);

Operator unary(std::string_view op, const char* name, Unary function) {
  return {op,
          [=](const Call& c) {
            return c.first().with(c.graph.call(name, function, c.graph.dense(c.first().tensor)));
          },
          {f32, f16}};
}

/// ggml repeats only its second operand.
Operator binary(std::string_view op, const char* name, Binary function) {
  const auto build = [=](const Call& c) {
    const Value a = c.first(), b = c["other"];
    support_only_if(ggml_can_repeat(b.tensor, a.tensor), "a first operand that broadcasts");
    return Value{c.graph.call(name, function, c.graph.in_rows(a.tensor), c.graph.in_rows(b.tensor)),
                 a.dtype, std::max(a.rank, b.rank)};
  };
  return {op, build, {f32, f16}};
}

/// ggml works along rows, so the axis is moved there and back.
template <class Function>
Value along_dim(const Call& c, std::int64_t dim, const Function& function) {
  const Value x = c.first();
  ggml_tensor* rows = c.graph.dense(c.graph.exchanged(x.tensor, 0, x.axis(dim)));
  return x.with(c.graph.exchanged(function(rows), 0, x.axis(dim)));
}

Operator scan(std::string_view op, const char* name, Unary function) {
  return {op, [=](const Call& c) {
            return along_dim(c, c.integer("dim"),
                             [&](ggml_tensor* x) { return c.graph.call(name, function, x); });
          }};
}

/// Over one axis, or over all.
template <class Function>
Value reduced(const Call& c, const Function& function) {
  const Value x = c.first();
  const Argument& given = c.step.argument("dim");
  const Shape dims = given.is<None>()     ? Shape{}
                     : given.is_integer() ? Shape{given.as_integer()}
                                          : given.as_integers();
  const bool keeps = c.step.argument("keepdim").as_flag();
  support_only_if(dims.size() <= 1, "a reduction over several axes");
  if (dims.empty())
    return c.graph.reshaped(
        x.with(function(c.graph.reshaped(x, {ggml_nelements(x.tensor)}).tensor)),
        Shape(keeps ? x.rank : 0, 1));
  const Value y = along_dim(c, dims.front(), function);
  Shape shape = y.shape();
  if (!keeps && x.rank > 0) shape.erase(shape.end() - 1 - x.axis(dims.front()));
  return c.graph.reshaped(y, shape);
}

Operator reduction(std::string_view op, const char* name, Unary function) {
  return {op,
          [=](const Call& c) {
            return reduced(c, [&](ggml_tensor* x) { return c.graph.call(name, function, x); });
          },
          {f32},
          {{"dim", {}}, {"keepdim", {}}}};
}

Value argmax(const Call& c) {
  const Value y = reduced(c, [&](ggml_tensor* x) {
    ggml_tensor* places = c.graph.call(
        SPELLED(ggml_argmax), c.graph.call(SPELLED(ggml_reshape_2d), x, x->ne[0], ggml_nrows(x)));
    return c.graph.call(SPELLED(ggml_reshape_4d), places, 1, x->ne[1], x->ne[2], x->ne[3]);
  });
  return {y.tensor, i64, y.rank};
}

Value argsort(const Call& c) {
  const auto order =
      c.step.argument("descending").as_flag() ? GGML_SORT_ORDER_DESC : GGML_SORT_ORDER_ASC;
  Value y = along_dim(c, c.integer("dim"), [&](ggml_tensor* x) {
    return c.graph.call(SPELLED(ggml_argsort), x, order);
  });
  y.dtype = i64;
  return y;
}

Value gelu(const Call& c) {
  ggml_tensor* x = c.graph.dense(c.first().tensor);
  return c.first().with(c.chose("approximate", "tanh") ? c.graph.call(SPELLED(ggml_gelu), x)
                                                       : c.graph.call(SPELLED(ggml_gelu_erf), x));
}

Value leaky_relu(const Call& c) {
  return c.first().with(c.graph.call(SPELLED(ggml_leaky_relu), c.graph.dense(c.first().tensor),
                                     c.real("negative_slope"), false));
}

/// It works in place, so it gets a copy.
Value clamp(const Call& c) {
  const auto bound = [&](const char* parameter, float otherwise) {
    support_only_if(!c.step.argument(parameter).is<Name>(), "a bound that is a tensor");
    return c.has(parameter) ? c.real(parameter) : otherwise;
  };
  const float low = bound("min_val", -INFINITY), high = bound("max_val", INFINITY);
  return c.first().with(c.graph.call(
      SPELLED(ggml_clamp), c.graph.call(SPELLED(ggml_cont), c.first().tensor), low, high));
}

Value to(const Call& c) {
  const Value x = c.first();
  const DType dtype = c.step.argument("dtype").as<DType>();
  support_only_if(dtype != i64 && (dtype == x.dtype || (x.dtype != i32 && dtype != i32) ||
                                   x.dtype == f32 || dtype == f32),
                  "this pair of dtypes");
  return {c.graph.call(SPELLED(ggml_cast), x.tensor, type_of(dtype)), dtype, x.rank};
}

Value reshape(const Call& c) {
  Shape shape = c.step.argument("shape").as_integers();
  std::ranges::replace(shape, -1, ggml_nelements(c.first().tensor) / -element_count(shape));
  return c.graph.reshaped(c.first(), shape);
}

Value transpose(const Call& c) {
  const Value x = c.first();
  return x.with(c.graph.exchanged(x.tensor, x.axis(c.integer("dim0")), x.axis(c.integer("dim1"))));
}

Value permute(const Call& c) {
  const Value x = c.first();
  std::array to{0, 1, 2, 3};
  std::int64_t place = 0;
  for (const std::int64_t dim : c.step.argument("dims").as_integers())
    to.at(x.axis(dim)) = x.axis(place++);
  return x.with(c.graph.call(SPELLED(ggml_permute), x.tensor, to[0], to[1], to[2], to[3]));
}

Value repeat(const Call& c) {
  const Value x = c.first();
  const Shape counts = c.step.argument("repeats").as_integers();
  support_only_if(counts.size() <= 4, "ggml has four axes");
  const auto size = [&](std::size_t axis) {
    return x.tensor->ne[axis] * (axis < counts.size() ? counts[counts.size() - 1 - axis] : 1);
  };
  return {c.graph.call(SPELLED(ggml_repeat_4d), c.graph.in_rows(x.tensor), size(0), size(1),
                       size(2), size(3)),
          x.dtype, std::ssize(counts)};
}

Value cat(const Call& c) {
  const std::vector<std::string> names = c.step.operands();
  Value y = c.named(names.front());
  for (const std::string& name : std::span(names).subspan(1))
    y.tensor = c.graph.call(SPELLED(ggml_concat), y.tensor, c.named(name).tensor,
                            y.axis(c.integer("dim")));
  return y;
}

Value roll(const Call& c) {
  const Value x = c.first();
  support_only_if(c.has("dims") && !c.step.argument("dims").as_integers().empty(),
                  "a roll of all elements");
  const Shape dims = c.step.argument("dims").as_integers(),
              shifts = c.step.argument("shifts").as_integers();
  std::array<int, 4> by{};
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const std::int64_t size = x.tensor->ne[x.axis(dims[i])];
    by.at(x.axis(dims[i])) = static_cast<int>((by.at(x.axis(dims[i])) + shifts[i] % size) % size);
  }
  return x.with(
      c.graph.call(SPELLED(ggml_roll), c.graph.in_rows(x.tensor), by[0], by[1], by[2], by[3]));
}

Value pad(const Call& c) {
  const Shape widths = c.step.argument("pad").as_integers();
  std::array<int, 8> w{};
  support_only_if(std::ranges::all_of(widths, [](std::int64_t width) { return width >= 0; }),
                  "negative padding");
  std::ranges::copy(widths, w.begin());
  ggml_tensor* x = c.graph.dense(c.first().tensor);
  if (c.chose("mode", "reflect")) {
    support_only_if(widths.size() == 2, "reflection on several axes");
    return c.first().with(c.graph.call(SPELLED(ggml_pad_reflect_1d), x, w[0], w[1]));
  }
  const auto [name, function] =
      c.chose("mode", "circular")
          ? std::pair<const char*, decltype(&ggml_pad_ext)>(SPELLED(ggml_pad_ext_circular))
          : std::pair<const char*, decltype(&ggml_pad_ext)>(SPELLED(ggml_pad_ext));
  return c.first().with(
      c.graph.call(name, function, x, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]));
}

Operator triangle(std::string_view op, ggml_tri_type type) {
  return {op, [=](const Call& c) {
            ggml_tensor* x = c.graph.dense(c.first().tensor);
            support_only_if(x->ne[0] == x->ne[1], "a matrix that is not square");
            return c.first().with(c.graph.call(SPELLED(ggml_tri), x, type));
          }};
}

std::vector<Operator> all_operators() {
  const std::vector floats{f32, f16, bf16};
  const std::vector<Argument> paddings{
      {std::string("constant")}, {std::string("reflect")}, {std::string("circular")}};
  std::vector<Operator> all{
      unary("abs", SPELLED(ggml_abs)),
      unary("neg", SPELLED(ggml_neg)),
      unary("sign", SPELLED(ggml_sgn)),
      unary("square", SPELLED(ggml_sqr)),
      unary("sqrt", SPELLED(ggml_sqrt)),
      unary("log", SPELLED(ggml_log)),
      unary("exp", SPELLED(ggml_exp)),
      unary("expm1", SPELLED(ggml_expm1)),
      unary("sin", SPELLED(ggml_sin)),
      unary("cos", SPELLED(ggml_cos)),
      unary("tanh", SPELLED(ggml_tanh)),
      unary("sigmoid", SPELLED(ggml_sigmoid)),
      unary("floor", SPELLED(ggml_floor)),
      unary("ceil", SPELLED(ggml_ceil)),
      unary("trunc", SPELLED(ggml_trunc)),
      unary("relu", SPELLED(ggml_relu)),
      unary("silu", SPELLED(ggml_silu)),
      unary("elu", SPELLED(ggml_elu)),
      unary("softplus", SPELLED(ggml_softplus)),
      unary("hardswish", SPELLED(ggml_hardswish)),
      unary("hardsigmoid", SPELLED(ggml_hardsigmoid)),
      binary("add", SPELLED(ggml_add)),
      binary("sub", SPELLED(ggml_sub)),
      binary("mul", SPELLED(ggml_mul)),
      binary("div", SPELLED(ggml_div)),
      {"gelu", gelu, {f32, f16}, {{"approximate", {}}}},
      {"leaky_relu", leaky_relu, {f32, f16}, {{"negative_slope", {}}}},
      {"hardtanh", clamp, {f32, f16}, {{"min_val", {}}, {"max_val", {}}}},
      reduction("sum", SPELLED(ggml_sum_rows)),
      reduction("mean", SPELLED(ggml_mean)),
      scan("cumsum", SPELLED(ggml_cumsum)),
      scan("softmax", SPELLED(ggml_soft_max)),
      {"argmax", argmax, {f32}, {{"dim", {}}, {"keepdim", {}}}},
      {"argsort", argsort, {f32}, {{"dim", {}}, {"descending", {}}}},
      {"to", to, {f32, f16, bf16, i32}},
      {"contiguous",
       [](const Call& c) {
         return c.first().with(c.graph.call(SPELLED(ggml_cont), c.first().tensor));
       },
       floats},
      {"reshape", reshape, floats},
      {"transpose", transpose, floats},
      {"permute", permute, floats},
      {"repeat", repeat, floats},
      {"cat", cat, floats, {{"dim", {}}}},
      {"roll", roll, {f32}, {{"dims", {}}}},
      {"pad", pad, {f32}, {{"mode", paddings}}},
      triangle("tril", GGML_TRI_TYPE_LOWER_DIAG),
      triangle("triu", GGML_TRI_TYPE_UPPER_DIAG)};
  for (const auto family : {layer_operators, block_operators})
    std::ranges::move(family(), std::back_inserter(all));
  return all;
}

}  // namespace

Value Call::named(const std::string& name) const {
  if (const auto found = values.find(name); found != values.end()) return found->second;
  const Input* input = program.find_input(name);
  support_only_if(input != nullptr, "the codes or the scales of a quantised result");
  return values[name] = graph.input(input->literal);
}

int Call::along(std::string_view parameter, std::size_t axis) const {
  const Shape list = step.argument(parameter).as_integers();
  return static_cast<int>(list.size() == 1 ? list.front() : list.at(list.size() - 1 - axis));
}

const std::vector<Operator>& operator_table() {
  static const std::vector<Operator> table = all_operators();
  return table;
}

}  // namespace assay::oracles::ggml

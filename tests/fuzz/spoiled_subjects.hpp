#pragma once

// For each law, a subject that breaks it.

#include <algorithm>
#include <map>

#include "assay/mutants/parts/nested.hpp"
#include "assay/mutants/parts/tape.hpp"
#include "assay/mutants/parts/types.hpp"
#include "assay/properties/laws/carriers.hpp"
#include "assay/properties/laws/derivation.hpp"
#include "assay/properties/laws/scalar_functions.hpp"
#include "assay/properties/shrink/names.hpp"
#include "assay/properties/shrink/shrink.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "fuzz/spoiled_backend.hpp"

namespace assay::fuzz {

struct Spoiled {
  /// Those among which the fault is looked for.
  std::vector<const char*> operators;
  Fault fault;
  properties::Carriers carriers = properties::engine_carriers();
  properties::NestedLibrary nested = properties::engine_nested_library();
  mutants::SpoiledTape tape{""};
  properties::ScalarFunctions scalars = properties::reference_scalar_functions();
  properties::TypeLibrary types = properties::engine_type_library();

  BackendSet backend_set() const {
    return {.subject = std::make_unique<SpoiledBackend>(fault),
            .equip = [this](oracles::Backend& backend) {
              return Subject{&backend, &carriers, &nested, &tape, &scalars, &types};
            }};
  }
};

inline Fault on_steps(std::string_view op, void (*edit)(Step&)) {
  return {.before = [=](Program& program) {
    for (Step& step : program.steps) {
      if (step.op->name == op) edit(step);
    }
  }};
}

inline Fault on_results(std::string_view op, void (*edit)(std::vector<Number>&)) {
  return {.after = [=](const Step& step, const auto&, Literal& result) {
    if (step.op->name == op) rewrite(result, edit);
  }};
}

inline Argument::List& items(Argument& argument) {
  return std::get<Argument::List>(argument.value);
}

inline void reverse(std::vector<Number>& values) { std::ranges::reverse(values); }

inline void drop_signs(std::vector<Number>& values) {
  for (Number& value : values) value = std::abs(as_double(value));
}

inline void drop_tail(std::vector<Number>& values) {
  if (values.size() > 8) values.back() = 7.0;
}

inline void ignore_strides(Program& program) {
  for (Input& input : program.inputs) {
    Literal& x = input.literal;
    x.layout.strides = Layout::dense(x.shape).strides;
    x.storage.resize(x.layout.extent(x.shape) * byte_size(x.dtype));
  }
}

inline void negate_in_place(Program& program) {
  properties::Renaming overwritten;
  for (Step& step : program.steps) {
    if (step.op->name == "reshape") properties::rename(step.arguments[0], overwritten);
    if (step.op->name == "neg") overwritten[step.operands()[0]] = step.results[0];
  }
}

inline void accept_anything(Program& program) {
  if (properties::is_valid(program)) return;
  Step& step = program.steps.back();
  step = properties::step_of(step.results[0], "eye", {Argument::integer(1)});
}

inline void clamp_negative_starts(Step& step) {
  for (Argument& item : items(step.arguments[1])) {
    auto* slice = std::get_if<Slice>(&item.value);
    if (slice != nullptr && slice->start < 0) slice->start = 0;
  }
}

inline void write_zeros(Step& step) { step.arguments.back() = Argument::integer(0); }

inline void roll_forwards(Step& step) {
  for (Argument& shift : items(step.arguments[1])) {
    if (shift.as_integer() < 0) shift = Argument::integer(-(shift.as_integer() % 1000));
  }
}

inline void promote_as_numpy(const Step& step, const reference::Values& values, Literal& result) {
  const auto is_i64 = [&](const std::string& name) { return values.at(name).dtype == DType::i64; };
  if (result.dtype == DType::f32 && std::ranges::any_of(step.operands(), is_i64))
    result = Literal::of(DType::f64, result.shape, result.values());
}

inline void accumulate(const Step& step, const reference::Values& values, Literal& result) {
  if (step.op->name != "assign") return;
  const std::vector<Number> old = values.at(step.operands()[0]).values();
  rewrite(result, [&](std::vector<Number>& filled) {
    for (std::size_t i = 0; i < old.size(); ++i)
      filled[i] = as_double(filled[i]) + as_double(old[i]);
  });
}

inline Literal without_signs(const Literal& x) {
  std::vector<Number> values = x.values();
  drop_signs(values);
  return Literal::of(x.dtype, x.shape, values, x.layout);
}

inline Program inputs_without_signs(Program program) {
  for (Input& input : program.inputs) input.literal = without_signs(input.literal);
  return program;
}

template <class Carrier, class Lossy>
Spoiled with_carrier(Carrier properties::Carriers::* carrier, Lossy lossy) {
  Spoiled spoiled{{"add"}};
  spoiled.carriers.*carrier = lossy;
  return spoiled;
}

inline void add_one(std::vector<Number>& values) {
  for (Number& value : values) value = as_double(value) + 1;
}

inline Spoiled with_slope_of_one(const char* op) {
  Spoiled spoiled{{op}};
  auto& f = spoiled.scalars.by_operator.at(op);
  f = [right = f](reference::Scalar x, reference::Scalar) {
    return with_rule(right(x, x), reference::passes_through, {&x, 1});
  };
  return spoiled;
}

/// In narrow dtypes it gives `other` for `op`.
inline Spoiled with_fast_value_of(const char* op, const char* other) {
  Spoiled spoiled{{op}};
  auto& f = spoiled.scalars.by_operator.at(op);
  f = [right = f, wrong = spoiled.scalars.by_operator.at(other)](reference::Scalar x,
                                                                 reference::Scalar) {
    return x.dtype() == DType::f64 ? right(x, x) : wrong(x, x);
  };
  return spoiled;
}

/// Throws for a law that has none.
inline Spoiled spoiled_for(const std::string& law) {
  if (law.starts_with("nested/")) return {.nested = mutants::spoiled_nested::library_for(law)};
  using properties::Carriers;
  const std::map<std::string, Spoiled> all{
      {"roundtrip/scalar", with_carrier(&Carriers::from_host, without_signs)},
      {"roundtrip/lists", with_carrier(&Carriers::to_host, without_signs)},
      {"roundtrip/npy", with_carrier(&Carriers::npy, without_signs)},
      {"roundtrip/npz", with_carrier(&Carriers::compressed_npz, inputs_without_signs)},
      {"roundtrip/dlpack", with_carrier(&Carriers::dlpack, without_signs)},
      {"roundtrip/notation", with_carrier(&Carriers::notation, inputs_without_signs)},
      {"roundtrip/wire", with_carrier(&Carriers::reply, without_signs)},
      {"roundtrip/backend", {{}, on_results("reshape", drop_signs)}},
      {"roundtrip/widening", {{"to"}, on_results("to", drop_signs)}},
      {"index/reading", {{"subscript"}, on_results("subscript", reverse)}},
      {"index/fill-with-itself", {{"subscript"}, {.after = accumulate}}},
      {"index/read-after-fill", {{"assign"}, on_steps("assign", write_zeros)}},
      {"index/fill-keeps-the-rest", {{"assign"}, {.after = accumulate}}},
      {"index/second-fill-wins", {{"assign"}, {.after = accumulate}}},
      {"index/slices-compose", {{"subscript"}, on_steps("subscript", clamp_negative_starts)}},
      {"index/gather-undoes-scatter", {{"scatter"}, on_steps("scatter", write_zeros)}},
      {"layout/strides", {{"neg", "add"}, {.before = ignore_strides}}},
      {"layout/position", {{"tanh", "add"}, on_results("tanh", drop_tail)}},
      {"layout/inputs-unchanged", {{"neg", "add"}, {.before = negate_in_place}}},
      {"algebra/views-invert", {{"roll", "flip"}, on_steps("roll", roll_forwards)}},
      {"algebra/cat-undoes-split", {{"split"}, on_results("cat", reverse)}},
      {"algebra/promotion", {{"add", "mul"}, {.after = promote_as_numpy}}},
      {"refusal/shape", {{"add"}, {.before = accept_anything}}},
      {"refusal/dim", {{"sum"}, {.before = accept_anything}}},
      {"refusal/index", {{"select"}, {.before = accept_anything}}},
      {"refusal/dtype", {{"dot"}, {.before = accept_anything}}},
      {"types/inferred", {{"add", "mul"}, {.after = promote_as_numpy}}},
      {"types/rejections", {{"add"}, {.before = accept_anything}}},
      {"autograd/adjoint", {{"sin"}, on_results("jvp", drop_signs)}},
      {"autograd/linear-in-cotangent", {{"sin"}, on_results("vjp", drop_signs)}},
      {"autograd/sum-of-losses", {{"sin"}, on_results("vjp", add_one)}},
      {"autograd/symmetric-hessian", {{"sin"}, on_results("vjp", add_one)}},
      {"autograd/relu-blocks", {{"relu"}, on_results("vjp", add_one)}},
      {"autograd/tie-shares", {{"amax"}, on_results("vjp", add_one)}},
      {"autograd/scalar-rules", with_slope_of_one("sin")},
      {"autograd/fast-scalars", with_fast_value_of("sin", "tanh")},
  };
  if (law.starts_with("autograd/") && !all.contains(law))
    return {.operators = {"sin", "mul"}, .tape = mutants::SpoiledTape(law)};
  if (law.starts_with("types/") && !all.contains(law))
    return {.operators = {"add"}, .types = mutants::spoiled_types::library_for(law)};
  return all.at(law);
}

}  // namespace assay::fuzz

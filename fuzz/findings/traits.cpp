#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "assay/fuzz/findings/failure.hpp"

namespace assay::fuzz {
namespace {

/// From this size on, kernels may take a vector path.
constexpr std::int64_t long_from = 8;

/// f16 and bf16 share their kernels, and so their defects.
void note_dtype(std::set<std::string>& features, DType dtype) {
  if (dtype != DType::f32) features.emplace(is_16_bit_float(dtype) ? "16bit" : name(dtype));
}

void note_number(std::set<std::string>& features, const Number& number) {
  for (const double part : {as_double(number), as_complex(number).imag()}) {
    if (std::isnan(part)) features.insert("nan");
    if (std::isinf(part)) features.insert("inf");
  }
}

void note_input(std::set<std::string>& features, const Literal& literal) {
  if (!literal.is_dense()) features.insert("strided");
  if (literal.size() == 0) features.insert("empty");
  if (literal.size() >= long_from) features.insert("long");
  for (const Number& value : literal.values()) note_number(features, value);
}

void note_arguments(std::set<std::string>& features, const Step& step) {
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    const Argument& argument = step.arguments[i];
    const Parameter& parameter = step.op->parameters[i];
    if (argument == parameter.fallback || parameter.takes == Takes::text) continue;
    if (argument.is<Number>()) note_number(features, argument.as<Number>());
    if (argument.is<std::string>()) {
      features.insert(argument.as<std::string>());
    } else if (argument.is<DType>()) {
      note_dtype(features, argument.as<DType>());
    } else if (parameter.fallback && parameter.takes != Takes::dim &&
               parameter.takes != Takes::dims) {
      features.emplace(parameter.name);
    }
  }
}

/// Masks and indices have the dtype that they must have, which says nothing of the defect.
void note_dtypes(std::set<std::string>& features, const Failure& failure) {
  if (failure.judgement.dtype) note_dtype(features, *failure.judgement.dtype);
  for (const Input& input : failure.program.inputs) {
    if (is_inexact(input.literal.dtype)) note_dtype(features, input.literal.dtype);
  }
}

/// Whether a compiled program returns a result that its derivative does not start from.
bool has_spare_output(const Failure& failure) {
  if (!failure.judgement.is_joint || !failure.program.steps[failure.step].is_derivative())
    return false;
  const Step& derivative = failure.program.steps[failure.step];
  return std::ranges::any_of(failure.program.outputs, [&](const std::string& name) {
    return std::ranges::count(derivative.results, name) +
               std::ranges::count(derivative.operands(), name) ==
           0;
  });
}

}  // namespace

Traits Traits::of(const Failure& failure) {
  const Verdict verdict = failure.judgement.verdict;
  Traits traits{.kind = verdict == Verdict::imprecise ? Verdict::wrong : verdict};
  if (failure.law_case) {
    traits.law = failure.law_case->law();
    traits.features = failure.law_case->features();
  }
  if (failure.has_step()) {
    traits.mode = mode_of(failure.program, failure.step);
    for (const Signature* op : operators_of(failure.program, failure.step))
      traits.operators.emplace(op->name);
  }
  for (const Step& step : failure.program.steps) {
    if (failure.judgement.is_joint && !step.is_derivative())
      traits.operators.emplace(step.op->name);
    if (step.writes()) traits.features.insert(step.is_in_place ? "inplace" : "out");
  }
  if (!std::ranges::all_of(failure.program.inputs, &std::string::empty, &Input::shares))
    traits.features.insert("shared");
  if (!failure.program.earlier_calls.empty()) traits.features.insert("again");
  if (has_spare_output(failure)) traits.features.insert("spare");
  if (failure.judgement.misalias) traits.features.insert("alias");
  note_dtypes(traits.features, failure);
  for (const Input& input : failure.program.inputs) note_input(traits.features, input.literal);
  for (const Step& step : failure.program.steps) note_arguments(traits.features, step);
  if (traits.kind == Verdict::fragile) {
    traits.stepwise = failure.judgement.excuse == oracles::Excuse::rounding;
    // These only decide the order of evaluation, and so which value is first to leave the range.
    for (const char* incidental : {"f64", "long", "strided", "inf", "nan"})
      traits.features.erase(incidental);
    if (traits.features.erase("c128") > 0) traits.features.insert("c64");
  }
  return traits;
}

std::string Traits::id() const {
  std::vector<std::string> parts(operators.begin(), operators.end());
  if (!law.empty()) std::ranges::replace(*parts.insert(parts.begin(), law), '/', '-');
  if (!mode.empty() && mode != "value") parts.push_back(mode);
  parts.emplace_back(name(kind));
  if (stepwise) parts.emplace_back("stepwise");
  parts.insert(parts.end(), features.begin(), features.end());
  return fmt::format("{}", fmt::join(parts, "-"));
}

bool Traits::is_kind_of(const Traits& raw) const {
  return (kind == raw.kind && stepwise == raw.stepwise) ||
         (kind == Verdict::wrong && raw.kind == Verdict::fragile);
}

bool Traits::may_explain(const Traits& raw) const {
  return is_kind_of(raw) && law == raw.law && raw.mode.ends_with(mode) &&
         std::ranges::includes(raw.operators, operators) &&
         std::ranges::includes(raw.features, features);
}

}  // namespace assay::fuzz

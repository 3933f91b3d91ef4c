#include "assay/fuzz/search/exhaustive.hpp"

#include <algorithm>

#include "assay/fuzz/findings/evidence.hpp"
#include "assay/oracles/judging/comparison.hpp"
#include "assay/oracles/judging/restrictions.hpp"

namespace assay::fuzz {
namespace {

/// The steps of an operator on `x` alone: with its defaults, with each choice, or to each dtype.
std::vector<Step> steps_on_one_tensor(const Signature& op, const std::vector<DType>& dtypes) {
  if (!op.traits.elementwise || op.parameters.front().takes != Takes::tensor) return {};
  std::vector<Step> steps{{{"y"}, &op, {{Name{"x"}}}}};
  for (const Parameter& parameter : std::span(op.parameters).subspan(1)) {
    std::vector<Argument> values;
    values.reserve(parameter.choices.size());
    for (const std::string_view word : parameter.choices) values.push_back({std::string(word)});
    if (values.empty() && parameter.fallback) values.push_back(*parameter.fallback);
    for (const DType dtype : op.name == "to" ? dtypes : std::vector<DType>{})
      values.push_back({dtype});
    for (const Step& step : std::exchange(steps, {})) {
      for (const Argument& value : values) steps.emplace_back(step).arguments.push_back(value);
    }
  }
  return steps;
}

std::string title_of(const Step& step) {
  const Argument& last = step.arguments.back();
  std::string op(step.op->name);
  if (last.is<DType>()) return op + " " + std::string(name(last.as<DType>()));
  return last.is<std::string>() && last != step.op->parameters.back().fallback
             ? op + " " + last.as<std::string>()
             : op;
}

/// All but those on which the step is undefined, or that the back end does not take.
std::vector<Number> every_value(DType dtype, const Step& step, bool takes_non_finite) {
  const Argument& last = step.arguments.back();
  const bool truncates =
      is_floating(dtype) && last.is<DType>() && category(last.as<DType>()) == Category::integer;
  const IntegerRange range = integer_range(truncates ? last.as<DType>() : DType::i64);
  std::vector<Number> values;
  for (std::uint32_t bits = 0; bits < 1U << (8 * byte_size(dtype)); ++bits) {
    const Number value = decode(dtype, reinterpret_cast<const std::byte*>(&bits));
    const long double whole = std::trunc(as_double(value));
    if (truncates ? whole >= range.lowest && whole <= range.highest
                  : takes_non_finite || std::isfinite(whole))
      values.push_back(value);
  }
  return values;
}

Program program_on(const Step& step, DType dtype, std::span<const Number> values) {
  return {{{"x", Literal::of(dtype, {std::ssize(values)}, values)}}, {step}, {"y"}};
}

/// On the element at fault alone if that fails too, or else on a vector around it.
Failure smallest_failure(const BackendSet& backend_set, const Program& program,
                         const oracles::Judgement& judgement) {
  const Literal& x = program.inputs.front().literal;
  const std::vector<Number> values = x.values();
  const std::size_t place = judgement.mismatch ? judgement.mismatch->element : 0;
  for (const std::size_t count : {1, 64}) {
    const std::size_t first = std::min(place, values.size() - std::min(count, values.size()));
    const Program part =
        program_on(program.steps.front(), x.dtype,
                   std::span(values).subspan(first, std::min(count, values.size())));
    if (const oracles::Judgement again = oracles::judge(*backend_set.subject, part).front();
        again.verdict == judgement.verdict)
      return {part, 0, again};
  }
  return {program, 0, judgement};
}

void measure(WorstError& worst, const Literal& x, const reference::TrueTensor& truth,
             const Literal& y) {
  const std::vector<Number> inputs = x.values(), actual = y.values();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const reference::TrueElement& element = truth.elements[i];
    if (element.is_unknown()) continue;
    ++worst.values;
    const bool is_right_end = !std::isfinite(std::abs(as_complex(actual[i]))) &&
                              oracles::admits(element, actual[i], y.dtype);
    const double ulps = is_right_end ? 0 : oracles::ulps_between(element, actual[i], y.dtype);
    if (ulps <= worst.ulps) continue;
    worst.ulps = ulps;
    worst.at = element_text(x.dtype, inputs[i]);
  }
}

std::optional<WorstError> try_step_on(const BackendSet& backend_set, const Step& step, DType dtype,
                                      std::uint64_t seed, Record& record) {
  const oracles::Declaration& declared = backend_set.subject->declaration();
  const Program program =
      program_on(step, dtype,
                 every_value(dtype, step, oracles::restriction_of(declared, *step.op).non_finite));
  const reference::Values inputs = reference::inputs_of(program);
  if (!oracles::undeclared(declared, program, 0, reference::lookup_in(inputs)).empty())
    return std::nullopt;
  oracles::Foresight foresight;
  reference::Truth truth;
  try {
    oracles::KeptTruth kept(program, 0, inputs, declared.conventions);
    truth = kept.truth();
    foresight.keep(step, std::move(kept));
  } catch (const std::logic_error&) {
    return std::nullopt;  // The operator does not take this dtype.
  }
  const oracles::Execution execution = backend_set.subject->run(program);
  const std::vector<oracles::Judgement> judgements =
      oracles::Judge(program, &foresight)(execution, declared);
  record.tally.add(program, judgements);
  WorstError worst{title_of(step), std::string(name(dtype)), judgements.front().verdict};
  if (!execution.results.empty() && execution.results[0].size() == 1 &&
      execution.results[0][0].shape == truth[0].shape)
    measure(worst, program.inputs[0].literal, truth[0], execution.results[0][0]);
  if (!is_finding(worst.verdict)) return worst;
  Finding finding = describe(smallest_failure(backend_set, program, judgements.front()),
                             backend_set.judged().front(), backend_set.witnesses_for(0), seed);
  ++record.tally.hits[finding.id];
  absorb(record.findings, std::move(finding));
  return worst;
}

}  // namespace

std::vector<WorstError> try_every_value(const BackendSet& backend_set,
                                        const properties::Scope& scope, std::uint64_t seed,
                                        Record& record) {
  const oracles::Declaration& declared = backend_set.subject->declaration();
  const properties::Scope part = scope.within(declared);
  std::vector<WorstError> rows;
  for (const Signature* op : part.operators) {
    for (const Step& step : steps_on_one_tensor(*op, declared.dtypes)) {
      for (const DType dtype : stored_dtypes) {
        const bool is_wanted =
            std::ranges::count(is_8_bit_float(dtype) ? part.storage_dtypes : part.dtypes, dtype) >
            0;
        if (!is_wanted || dtype == DType::boolean || byte_size(dtype) > 2) continue;
        if (auto row = try_step_on(backend_set, step, dtype, seed, record))
          rows.push_back(std::move(*row));
      }
    }
  }
  return rows;
}

}  // namespace assay::fuzz

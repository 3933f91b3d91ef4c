#include "assay/fuzz/findings/evidence.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/core/notation.hpp"
#include "assay/core/storages.hpp"
#include "assay/fuzz/findings/diagnosis.hpp"
#include "assay/fuzz/search/backend_set.hpp"
#include "assay/oracles/judging/comparison.hpp"
#include "assay/oracles/judging/prefix.hpp"
#include "assay/oracles/judging/tiles.hpp"
#include "assay/properties/shrink/complexity.hpp"
#include "assay/properties/shrink/names.hpp"

namespace assay::fuzz {
namespace {

using oracles::Mismatch;
using reference::TrueElement;

constexpr std::size_t table_rows = 12;

std::string truth_text(const TrueElement& truth, DType dtype) {
  if (!truth.choices.empty()) {
    std::vector<std::string> texts;
    std::string all;
    for (const TrueElement& choice : truth.choices) {
      const std::string text =
          std::isfinite(std::abs(choice.value)) ? truth_text(choice, dtype) : "not finite";
      if (std::ranges::count(texts, text) > 0) continue;
      all += (texts.empty() ? "" : " or ") + text;
      texts.push_back(text);
    }
    return all;
  }
  if (truth.is_unknown()) return "not judged";
  if (!is_inexact(dtype) || truth.moved) return element_text(dtype, truth.nearest(dtype));
  const int digits = part_dtype(dtype) == DType::f64 ? 18 : 10;
  const auto part = [&](long double x) {
    return std::isnan(x) ? std::string("nan") : fmt::format("{:.{}g}", x, digits);
  };
  if (!is_complex(dtype)) return part(truth.value.real());
  const std::string imaginary = part(truth.value.imag());
  return part(truth.value.real()) + (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
}

std::string allowance_text(const TrueElement& truth) {
  if (truth.allowance() == 0) return "none: the result is exact";
  return fmt::format("{:.3g}", truth.allowance()) +
         (truth.slack > 0 ? fmt::format(", of which {:.3g} is a free choice", truth.slack) : "");
}

std::string element_name(const Failure& failure, std::size_t element) {
  const Mismatch& at = *failure.judgement.mismatch;
  Shape index = at.shape;
  auto rest = static_cast<std::int64_t>(element);
  for (std::size_t axis = index.size(); axis-- > 0; rest /= at.shape[axis])
    index[axis] = rest % at.shape[axis];
  const std::string tensor =
      at.left_in.empty() ? failure.program.steps[failure.step].results[at.result]
      : failure.program.find_input(at.left_in) != nullptr ? "storage(" + at.left_in + ")"
                                                          : at.left_in;
  return tensor + (index.empty() ? "" : shape_text(index));
}

WorstElement worst_element(const Mismatch& at, const std::string& element) {
  const DType widest = is_complex(at.dtype)    ? DType::c128
                       : is_floating(at.dtype) ? DType::f64
                                               : at.dtype;
  return {.result = at.result,
          .index = at.element,
          .name = element,
          .truth = truth_text(at.truth, at.dtype),
          .expected = number_text(at.truth.nearest(widest)),
          .allowance = static_cast<double>(std::min<long double>(at.truth.allowance(), 1e308)),
          .allowance_text = allowance_text(at.truth),
          .ulps = oracles::ulps_between(at.truth, at.actual, at.dtype),
          .error_text = error_text(oracles::distance(at.truth, at.actual), at.truth.allowance()),
          .count = at.count,
          .left_in = at.left_in};
}

std::vector<std::int64_t> complexity_of(const Failure& failure) {
  if (!failure.is_program()) return {std::ssize(failure.text())};
  const auto counts = std::bit_cast<std::array<std::int64_t, sizeof(properties::Complexity) / 8>>(
      properties::complexity(failure.program));
  return {counts.begin(), counts.end()};
}

Trial trial_of(const Subject& subject, const Program& program) {
  Trial trial{subject.backend->run(program)};
  trial.judgements = oracles::Judge(program)(trial.execution, subject.backend->declaration());
  return trial;
}

/// The result that holds the element at fault, if the trial has it in that shape.
const Literal* result_at_fault(const Trial& trial, const Failure& failure) {
  const auto& at = failure.judgement.mismatch;
  if (!at || failure.step >= trial.execution.results.size()) return nullptr;
  if (!at->left_in.empty()) {
    const auto& left = trial.execution.aftermath;
    const bool has_it = left && left->finals.contains(at->left_in) &&
                        left->finals.at(at->left_in).shape == at->shape;
    return has_it ? &left->finals.at(at->left_in) : nullptr;
  }
  const std::vector<Literal>& results = trial.execution.results[failure.step];
  return at->result < results.size() && results[at->result].shape == at->shape
             ? &results[at->result]
             : nullptr;
}

std::string answer_text(const Trial& trial, const Failure& failure) {
  if (failure.step >= std::min(trial.execution.results.size(), trial.judgements.size())) {
    const oracles::Judgement& last = trial.judgements.back();
    return fmt::format("nothing ({}: {})", name(last.verdict),
                       last.reason.empty() ? "refused" : last.reason);
  }
  const std::string_view verdict = name(trial.judgements[failure.step].verdict);
  if (const Literal* result = result_at_fault(trial, failure)) {
    const Number value = result->values()[failure.judgement.mismatch->element];
    return fmt::format("{} ({})", element_text(result->dtype, value), verdict);
  }
  std::vector<std::string> shown;
  for (const Literal& result : trial.execution.results[failure.step]) {
    shown.push_back(type_text(result.dtype, result.shape));
    if (result.size() == 1)
      shown.back() += " = " + element_text(result.dtype, result.values().front());
  }
  return fmt::format("{} ({})", fmt::join(shown, ", "), verdict);
}

/// The elements around the worst one.
std::vector<ValueRow> value_table(const Failure& failure, const reference::TrueTensor& truth,
                                  std::span<const Trial> trials) {
  const std::size_t worst = failure.judgement.mismatch->element;
  const std::size_t end =
      std::min(truth.elements.size(), std::max(worst + table_rows / 2, table_rows));
  const std::size_t first = end - std::min(end, table_rows);
  std::vector<ValueRow> rows;
  for (std::size_t k = first; k < end; ++k) {
    rows.push_back({element_name(failure, k), truth_text(truth.elements[k], truth.dtype),
                    fmt::format("{:.3g}", truth.elements[k].allowance())});
  }
  for (const Trial& trial : trials) {
    const Literal* result = result_at_fault(trial, failure);
    const std::vector<Number> values = result != nullptr ? result->values() : std::vector<Number>{};
    for (std::size_t k = first; k < end; ++k) {
      auto& [text, outside] = rows[k - first].values.emplace_back();
      if (result == nullptr) continue;
      text = element_text(result->dtype, values[k]);
      outside = !oracles::admits(truth.elements[k], values[k], truth.dtype);
    }
  }
  return rows;
}

/// Empty if the step is invalid, or has no agreed result. That of a large step has no elements.
reference::Truth truth_of(const Failure& failure, const Trial& trial, const Subject& subject) {
  const reference::Values values = oracles::values_of(failure.program, trial.execution);
  try {
    if (const auto tiling =
            oracles::Tiling::of(failure.program, failure.step, reference::lookup_in(values)))
      return tiling->result_types(subject.backend->declaration().conventions);
    return reference::evaluate(failure.program, failure.step, reference::lookup_in(values),
                               {subject.backend->declaration().conventions});
  } catch (const std::logic_error&) {
    return {};
  }
}

/// Each of these says whether the subject failed again. A hang is not sat through twice.
bool examine_program(Finding& finding, const Failure& failure, const Subject& subject,
                     std::span<const Subject> witnesses) {
  std::vector<Trial> trials{failure.judgement.hung ? Trial{} : trial_of(subject, failure.program)};
  for (const Subject& witness : witnesses) {
    trials.push_back(trial_of(witness, failure.program));
    finding.answers.push_back(
        {witness.backend->declaration().name, answer_text(trials.back(), failure)});
  }
  const reference::Truth truth = truth_of(failure, trials.front(), subject);
  for (const reference::TrueTensor& result : truth)
    finding.true_types.push_back(type_text(result.dtype, result.shape));
  const auto& at = failure.judgement.mismatch;
  const bool is_in_a_result =
      at && at->left_in.empty() && at->result < truth.size() && !truth[at->result].elements.empty();
  if (is_in_a_result) finding.table = value_table(failure, truth[at->result], trials);
  if (const Literal* actual = is_in_a_result && !uses_memory(failure.program)
                                  ? result_at_fault(trials.front(), failure)
                                  : nullptr)
    finding.mistake = mistake_behind(failure, *actual, subject.backend->declaration().conventions);
  return failure.judgement.hung ||
         (gravest_failure(failure.program, trials.front().judgements) &&
          gravest_failure(failure.program, trial_of(subject, failure.program).judgements));
}

bool examine_law(Finding& finding, const Failure& failure, const Subject& subject,
                 std::span<const Subject> witnesses) {
  for (const Subject& witness : witnesses) {
    const oracles::Judgement ruling = check(*failure.law_case, witness);
    finding.answers.push_back(
        {witness.backend->declaration().name,
         fmt::format("{} ({})", ruling.verdict == Verdict::ok ? "the law holds" : ruling.reason,
                     name(ruling.verdict))});
  }
  return failure.judgement.hung || is_finding(check(*failure.law_case, subject).verdict);
}

}  // namespace

std::string error_text(long double distance, long double allowance) {
  if (!std::isfinite(distance) || distance == 0) return "";
  long double times = distance / allowance;
  std::string off = fmt::format("off by {:.2g}", distance);
  if (!(times > 1) || std::isinf(times)) return off;
  for (const char* word : {"", " thousand", " million", " billion"}) {
    if (times < 995)
      return fmt::format("{}, {}{} times what rounding allows", off,
                         std::stod(fmt::format("{:.2g}", times)), word);
    times /= 1000;
  }
  return off + ", over a trillion times what rounding allows";
}

Finding describe(const oracles::Judgement& judgement, const std::string& element, Origin origin) {
  const auto& at = judgement.mismatch;
  Finding finding{
      .verdict = judgement.verdict,
      .reason = judgement.reason,
      .mode = "value",
      .features = std::set<std::string>{},
      .error = Failure{.judgement = judgement}.error(),
      .answers = {{origin.backend, at ? element_text(at->dtype, at->actual) : judgement.reason}},
      .origin = std::move(origin)};
  finding.checked = finding.origin.time;
  if (at) finding.worst = worst_element(*at, element);
  return finding;
}

Finding describe(const Failure& failure, const Subject& subject, std::span<const Subject> witnesses,
                 std::uint64_t seed) {
  const oracles::Judgement& judgement = failure.judgement;
  const Traits traits = Traits::of(failure);
  Finding finding{.id = traits.id(),
                  .verdict = judgement.verdict,
                  .reason = judgement.reason,
                  .law = traits.law,
                  .op = fmt::format("{}", fmt::join(traits.operators, "+")),
                  .mode = traits.mode,
                  .dtype = std::string(judgement.dtype ? name(*judgement.dtype) : ""),
                  .features = traits.features,
                  .error = failure.error(),
                  .program = failure.text(),
                  .step = failure.step,
                  .complexity = complexity_of(failure),
                  .origin = Origin::now(seed, subject.backend->declaration())};
  finding.checked = finding.origin.time;
  if (traits.stepwise) finding.features->insert("stepwise");
  if (failure.is_program()) {
    finding.steps = std::ranges::count(failure.program.steps, false, &Step::is_derivative);
    finding.elements = 0;
    for (const Input& input : failure.program.inputs)
      finding.elements = std::max(*finding.elements, input.literal.size());
  }
  const auto& at = judgement.mismatch;
  if (at && !failure.law_case)
    finding.worst = worst_element(*at, element_name(failure, at->element));
  if (const auto& alias = judgement.misalias) {
    finding.misaliased = {alias->result, alias->other};
    finding.should_share = alias->should_share;
    finding.notes.emplace_back("storage",
                               fmt::format("{} should {}share that of {}", alias->result,
                                           alias->should_share ? "" : "not ", alias->other));
  }
  finding.answers.push_back(
      {finding.origin.backend, at ? element_text(at->dtype, at->actual) : judgement.reason});
  if (!(failure.law_case ? examine_law : examine_program)(finding, failure, subject, witnesses))
    finding.status = Status::flaky;
  if (!failure.law_case && !judgement.hung && !judgement.is_sampled) {
    try_ordinary_values(finding, failure, *subject.backend);
    finding.is_internal = passes_through_python(failure, *subject.backend);
  }
  if (failure.has_step()) {
    finding.step_text = step_text(failure.program.steps[failure.step]);
    if (!judgement.hung) {
      finding.python = subject.backend->python_of(
          properties::with_plain_names(oracles::prefix(failure.program, failure.step + 1)));
    }
  }
  return finding;
}

}  // namespace assay::fuzz

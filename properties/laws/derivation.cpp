#include "assay/properties/laws/derivation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/core/notation.hpp"
#include "assay/oracles/judging/writes.hpp"

namespace assay::properties {
namespace {

using oracles::Judgement;
using oracles::Stop;

Judgement on_stop(const Stop& stop, const Step& step) {
  if (stop.kind == Stop::Kind::unsupported) return {Verdict::unsupported, stop.message};
  return {Verdict::crash,
          fmt::format("{} {}: {}", stop.kind == Stop::Kind::refused ? "it refused" : "at",
                      step_text(step), stop.message)};
}

std::string steps_text(const Program& program) {
  std::vector<std::string> texts(program.steps.size());
  std::ranges::transform(program.steps, texts.begin(), step_text);
  return fmt::format("{}", fmt::join(texts, "; "));
}

int gravity(const Judgement& judgement) {
  constexpr std::array mildest_first{Verdict::ok,      Verdict::undecided, Verdict::unsupported,
                                     Verdict::fragile, Verdict::imprecise, Verdict::wrong,
                                     Verdict::crash};
  return static_cast<int>(std::ranges::find(mildest_first, judgement.verdict) -
                          mildest_first.begin());
}

}  // namespace

std::string Derivation::unused_name() const {
  const auto is_taken = [&](const std::string& name) {
    return program_.find_input(name) != nullptr ||
           std::ranges::any_of(program_.steps, [&](const Step& step) {
             return std::ranges::count(step.results, name) > 0;
           });
  };
  std::string name = "z";
  for (int number = 2; is_taken(name); ++number) name = fmt::format("z{}", number);
  return name;
}

Argument Derivation::input(Literal literal) {
  return {Name{program_.inputs.emplace_back(Input{unused_name(), std::move(literal)}).name}};
}

Argument Derivation::step(std::string_view op, std::vector<Argument> arguments) {
  program_.steps.push_back(step_of(unused_name(), op, std::move(arguments)));
  program_.outputs.push_back(program_.steps.back().results.front());
  return last();
}

Argument::List Derivation::append(Step step, std::size_t results) {
  program_.steps.push_back(std::move(step));
  Argument::List names;
  while (names.size() < results) {
    program_.outputs.push_back(unused_name());
    program_.steps.back().results.push_back(program_.outputs.back());
    names.push_back({Name{program_.outputs.back()}});
  }
  return names;
}

Argument::List Derivation::vjp(const Argument::List& y, const Argument::List& x,
                               const Argument::List& g) {
  return append({.op = &vjp_signature(), .arguments = {{y}, {x}, {g}}}, x.size());
}

Argument::List Derivation::jvp(const Argument::List& y, const Argument::List& x,
                               const Argument::List& t) {
  return append({.op = &jvp_signature(), .arguments = {{y}, {x}, {t}}}, y.size());
}

Judgement Derivation::run(oracles::Backend& backend, const Conclusion& conclude) const {
  // A compiler gives only the outputs.
  Program showing = program_;
  for (const Step& step : program_.steps) {
    std::ranges::copy_if(
        step.results, std::back_inserter(showing.outputs),
        [&](const std::string& name) { return std::ranges::count(program_.outputs, name) == 0; });
  }
  const oracles::Execution execution = backend.run(showing);
  for (const std::string& input : execution.modified_inputs) {
    if (!oracles::is_written(program_, input)) return {Verdict::wrong, "it modified " + input};
  }
  if (execution.stop) {
    const std::size_t stopped = std::min(execution.results.size(), program_.steps.size() - 1);
    return on_stop(*execution.stop, program_.steps[stopped]);
  }
  for (std::size_t i = 0; i < program_.steps.size(); ++i) {
    if (execution.results[i].size() == program_.steps[i].results.size()) continue;
    return {Verdict::wrong, fmt::format("{} gave {} results", step_text(program_.steps[i]),
                                        execution.results[i].size())};
  }
  Judgement judgement = conclude(oracles::values_of(program_, execution));
  if (is_finding(judgement.verdict)) judgement.reason += ", after " + steps_text(program_);
  return judgement;
}

Judgement Derivation::expect(oracles::Backend& backend, const Literal& expected) const {
  const std::string& name = program_.steps.back().results.front();
  return run(backend, [&](const reference::Values& values) {
    return same_elements(name, values.at(name), expected);
  });
}

Step step_of(std::string result, std::string_view op, std::vector<Argument> arguments) {
  Step step{{std::move(result)}, find_signature(op), std::move(arguments)};
  while (step.arguments.size() < step.op->parameters.size())
    step.arguments.push_back(step.op->parameters[step.arguments.size()].fallback.value());
  return step;
}

Judgement same_elements(std::string_view what, const Literal& actual, const Literal& expected) {
  if (actual.dtype != expected.dtype || actual.shape != expected.shape) {
    return {Verdict::wrong,
            fmt::format("{} is {}, not {}", what, type_text(actual.dtype, actual.shape),
                        type_text(expected.dtype, expected.shape))};
  }
  const std::vector<Number> got = actual.values();
  const std::vector<Number> wanted = expected.values();
  const auto [wrong, right] = std::ranges::mismatch(got, wanted, identical);
  if (wrong == got.end()) return {};
  return {Verdict::wrong,
          fmt::format("element {} of {} is {}, not {}", wrong - got.begin(), what,
                      element_text(actual.dtype, *wrong), element_text(actual.dtype, *right))};
}

Judgement overall_judgement(oracles::Backend& backend, const Program& program) {
  const std::vector<Judgement> judgements = oracles::judge(backend, program);
  const auto gravest = std::ranges::max_element(judgements, {}, gravity);
  Judgement overall = *gravest;
  if (const auto& at = overall.mismatch) {
    const std::string tensor = at->left_in.empty()
                                   ? program.steps[gravest - judgements.begin()].results[at->result]
                               : program.find_input(at->left_in) != nullptr ? "a storage"
                                                                            : "a result";
    overall.reason = fmt::format("element {} of {} is {}, not {}", at->element, tensor,
                                 element_text(at->dtype, at->actual),
                                 element_text(at->dtype, at->truth.nearest(at->dtype)));
  }
  return overall;
}

}  // namespace assay::properties

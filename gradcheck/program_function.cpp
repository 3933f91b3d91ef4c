#include "assay/gradcheck/program_function.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "assay/core/notation.hpp"
#include "assay/oracles/judging/judge.hpp"

namespace assay::gradcheck {
namespace {

using Names = std::vector<std::string>;

Argument listed(const Names& names) {
  Argument::List items;
  for (const std::string& name : names) items.push_back({Name{name}});
  return {items};
}

/// The new names hold a point, which no name in a case file can.
Names add_inputs(Program& program, const Tensors& tensors) {
  Names names;
  for (const Literal& tensor : tensors)
    names.push_back(
        program.inputs
            .emplace_back(Input{fmt::format("direction.{}", program.inputs.size()), tensor})
            .name);
  return names;
}

void add_derivative(Program& program, const Signature& op, const Names& xs,
                    const Names& directions) {
  Step step{.op = &op, .arguments = {listed(program.outputs), listed(xs), listed(directions)}};
  for (const std::string& end : &op == &vjp_signature() ? xs : program.outputs)
    step.results.push_back(fmt::format("d{}.{}", end, program.steps.size()));
  program.outputs = step.results;
  program.steps.push_back(std::move(step));
}

/// The program with the call's inputs, and with the steps that give its derivatives.
Program program_for(Program program, const Call& call) {
  if (call.inputs.size() != program.inputs.size())
    throw BadFunction(fmt::format("the case file has {} inputs, and the function {}",
                                  program.inputs.size(), call.inputs.size()));
  Names xs;
  const bool go_by_name =
      std::ranges::is_permutation(call.inputs, program.inputs, {}, &Leaf::path, &Input::name);
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    const Leaf& leaf = call.inputs[i];
    Input& input = go_by_name ? *std::ranges::find(program.inputs, leaf.path, &Input::name)
                              : program.inputs[i];
    input.literal = leaf.value;
    if (leaf.wrt) xs.push_back(input.name);
  }
  if (call.mode == "vjp.vjp") {
    const Names cotangents = add_inputs(program, call.cotangents);
    add_derivative(program, vjp_signature(), xs, cotangents);
    xs.insert(xs.end(), cotangents.begin(), cotangents.end());
  }
  if (call.mode != "value")
    add_derivative(program, call.mode == "jvp" ? jvp_signature() : vjp_signature(), xs,
                   add_inputs(program, call.directions));
  return program;
}

void drop_exact_outputs(oracles::Backend& backend, Program& program, const Leaves& inputs) {
  const Program plain = program_for(program, {"value", inputs});
  const reference::Values values = oracles::values_of(plain, backend.run(plain));
  std::erase_if(program.outputs, [&](const std::string& name) {
    return values.contains(name) && !is_inexact(values.at(name).dtype);
  });
}

/// Nothing if any was fused away.
Tensors found_among(const reference::Values& values, const Names& names) {
  Tensors tensors;
  for (const std::string& name : names) {
    if (!values.contains(name)) return {};
    tensors.push_back(values.at(name));
  }
  return tensors;
}

Leaves leaves_of(const Program& program) {
  Leaves leaves;
  for (const Input& input : program.inputs)
    leaves.push_back({input.name, input.literal, is_inexact(input.literal.dtype)});
  return leaves;
}

Result result_of(const Step& step, const oracles::Judgement& judgement) {
  Result result{.outcome = is_finding(judgement.verdict) ? Outcome::fail : Outcome::inconclusive,
                .reason = fmt::format("{} is {}: {}", step_text(step), name(judgement.verdict),
                                      judgement.reason)};
  if (const auto& at = judgement.mismatch) {
    const std::complex<double> actual = as_complex(at->actual);
    const bool is_imaginary = std::abs(actual.imag() - at->truth.value.imag()) >
                              std::abs(actual.real() - at->truth.value.real());
    result.discrepancy = {
        step.results[at->result],
        component_name({at->dtype, at->shape}, is_complex(at->dtype)
                                                   ? 2 * at->element + (is_imaginary ? 1 : 0)
                                                   : at->element),
        "",
        is_imaginary ? actual.imag() : actual.real(),
        static_cast<double>(is_imaginary ? at->truth.value.imag() : at->truth.value.real()),
        static_cast<double>(at->truth.allowance())};
  }
  return result;
}

/// The gravest verdict on the steps of these programs. Only derivative steps need be decided.
Result judged(oracles::Backend& backend, const std::vector<Program>& programs) {
  Result gravest;
  for (const Program& program : programs) {
    const std::vector<oracles::Judgement> judgements = oracles::judge(backend, program);
    for (std::size_t i = 0; i < judgements.size(); ++i) {
      const Verdict verdict = judgements[i].verdict;
      if (verdict == Verdict::ok ||
          (verdict == Verdict::undecided && !program.steps[i].is_derivative()))
        continue;
      if (Result result = result_of(program.steps[i], judgements[i]);
          result.outcome > gravest.outcome)
        gravest = std::move(result);
    }
  }
  gravest.title = "values and derivatives against the reference";
  return gravest;
}

/// Under dense and strided random directions, in each mode.
std::vector<Program> derivative_programs(const Program& program, const Leaves& leaves,
                                         const Tensors& outputs, const Options& options) {
  Random random(options.seed);
  std::vector<Program> programs;
  Names modes = options.modes;
  if (options.order == 2) modes.emplace_back("vjp.vjp");
  for (const std::string& mode : modes) {
    Call call{mode, leaves, random_like(mode == "vjp" ? outputs : chosen_tensors(leaves), random),
              random_like(outputs, random)};
    programs.push_back(program_for(program, call));
    std::ranges::transform(call.directions, call.directions.begin(), strided);
    programs.push_back(program_for(program, call));
  }
  return programs;
}

void check_function(oracles::Backend& backend, const Program& program, const Leaves& leaves,
                    const Options& options, std::vector<Program>& to_judge,
                    std::vector<Result>& results) {
  const Function function = program_function(backend, program);
  const Answer value = function({.mode = "value", .inputs = leaves, .describe = true});
  if (value.stop) return to_judge.push_back(program);
  std::ranges::move(check(function, leaves, options), std::back_inserter(results));
  Program inexact = program;
  inexact.outputs = value.names;
  std::ranges::move(derivative_programs(inexact, leaves, value.outputs, options),
                    std::back_inserter(to_judge));
}

}  // namespace

/// Which outputs are inexact is known only after a run.
Function program_function(oracles::Backend& backend, Program program) {
  return [&backend, whole = std::move(program),
          inexact = std::optional<Program>()](const Call& call) mutable {
    if (!inexact) drop_exact_outputs(backend, inexact.emplace(whole), call.inputs);
    const Program& program = call.wants_all ? whole : *inexact;
    const Program asked = program_for(program, call);
    const oracles::Execution execution = backend.run(asked);
    if (execution.stop) return Answer{.stop = execution.stop};
    const reference::Values values = oracles::values_of(asked, execution);
    Answer answer{.outputs = found_among(values, program.outputs), .names = program.outputs};
    if (call.mode != "value") answer.derivatives = found_among(values, asked.outputs);
    if (call.mode == "vjp.vjp") answer.outputs = found_among(values, asked.steps.end()[-2].results);
    return answer;
  };
}

std::vector<Result> check_program(oracles::Backend& backend, const Program& program,
                                  const std::function<void(Leaves&)>& choose,
                                  const Options& options) {
  std::vector<Result> results;
  std::vector<Program> to_judge;
  Leaves leaves = leaves_of(program);
  for (auto step = program.steps.begin(); step != program.steps.end(); ++step) {
    if (!step->is_derivative()) continue;
    if (to_judge.empty()) to_judge.push_back(program);
    const Names xs = step->argument("x").names();
    for (Leaf& leaf : leaves) leaf.wrt = std::ranges::count(xs, leaf.path) > 0;
    Options own = options;
    own.modes = {std::string(step->op->name)};
    check_function(backend,
                   {program.inputs, {program.steps.begin(), step}, step->argument("y").names()},
                   leaves, own, to_judge, results);
  }
  if (to_judge.empty()) {
    choose(leaves);
    check_function(backend, program, leaves, options, to_judge, results);
  }
  results.insert(results.begin(), judged(backend, to_judge));
  return results;
}

}  // namespace assay::gradcheck

#include "assay/oracles/judging/statistics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/core/notation.hpp"
#include "assay/core/storages.hpp"
#include "assay/oracles/judging/step_verdict.hpp"
#include "assay/oracles/judging/writes.hpp"

namespace assay::oracles {
namespace {

/// running = (1 - k)·running + k·statistic, with k the momentum and the variance unbiased.
/// `instance_norm` does that for each sample, and takes the mean. The statistic and each sample's
/// update may be stored on the way, and k may be rounded or not, which the quotient stands for.
constexpr const char* update_formula = R"(x: f32[] = 0
running: f32[] = 0
wide = to(x, {worked})
channels = reshape(wide, [{batch}, {channels}, -1])
statistic = {statistic}(channels, dim={dims}, keepdim=true)
stored = to(statistic, {dtype})
loaded = to(stored, {worked})
momentum = full([], {momentum:.17e}, dtype={worked})
k = div(momentum, 1.0)
column = reshape(running, [{channels}, 1])
old = to(column, {worked})
one = full([], 1.0, dtype={worked})
rest = sub(one, k)
kept = mul(old, rest)
gained = mul(loaded, k)
updated = add(kept, gained)
each = to(updated, {dtype})
result = mean(each, dim=[0, 2])
)";

Program update_of(const Step& step, bool is_mean, const Literal& x, const Literal& running) {
  Program program = parse_program(fmt::format(
      fmt::runtime(update_formula), fmt::arg("worked", x.dtype == DType::f64 ? "f64" : "f32"),
      fmt::arg("dtype", name(running.dtype)), fmt::arg("batch", x.shape[0]),
      fmt::arg("channels", x.shape[1]), fmt::arg("statistic", is_mean ? "mean" : "var"),
      fmt::arg("dims", step.op->name == "batch_norm" ? "[0, 2]" : "[2]"),
      fmt::arg("momentum", as_double(step.argument("momentum").as<Number>()))));
  program.inputs[0].literal = x;
  program.inputs[1].literal = running;
  return program;
}

Judgement judge_update(const Program& update, const std::string& name, const Literal& storage,
                       Conventions conventions) try {
  Literal left = update.inputs[1].literal;
  if (storage.dtype != left.dtype || storage.dense().storage.size() < left.storage.size())
    return {Verdict::wrong, "it changed the type of its running statistics"};
  left.storage = storage.dense().storage;
  conventions.hides_steps = false;
  const reference::Values values = reference::inputs_of(update);
  const std::size_t last = update.steps.size() - 1;
  Judgement judgement = judge_results(
      {update, last, values, conventions},
      reference::evaluate(update, last, reference::lookup_in(values), {conventions}), {&left, 1});
  if (auto& at = judgement.mismatch) {
    at->element = left.layout.positions(left.shape)[at->element];
    at->shape = storage.shape;
    at->left_in = name;
    judgement.reason += ", in its running statistics";
  }
  return judgement;
} catch (const reference::Unspecified&) {
  return {.open_elements = update.inputs[1].literal.size()};
}

/// A derivative runs the step again, and so may update them twice.
bool runs_once(const Program& program, std::size_t step) {
  for (std::size_t later = step + 1; later < program.steps.size(); ++later) {
    if (program.steps[later].is_derivative()) return false;
  }
  return true;
}

}  // namespace

Judgement judge_statistics(const Program& program, std::size_t index, const Execution& execution,
                           const reference::Values& values, const Conventions& conventions) {
  const Step& step = program.steps[index];
  const auto x = values.find(step.operands().front());
  const auto is_disturbed = [&](const Step& each) {
    return !written_by(each).empty() && meets_a_write(program, each);
  };
  const bool is_plain = execution.aftermath && x != values.end() && x->second.size() > 0 &&
                        runs_once(program, index) && !uses_memory(program) &&
                        std::ranges::none_of(program.steps, is_disturbed);
  Judgement all;
  for (const std::string& name : written_by(step)) {
    if (!values.contains(name)) continue;
    if (!is_plain || !execution.aftermath->finals.contains(name)) {
      all.open_elements += values.at(name).size();
      continue;
    }
    const bool is_mean = step.argument("running_mean").names().front() == name;
    const Judgement own = judge_update(update_of(step, is_mean, x->second, values.at(name)), name,
                                       execution.aftermath->finals.at(name), conventions);
    if (!is_finding(own.verdict))
      all.open_elements += own.open_elements;
    else if (!is_finding(all.verdict) || own.verdict < all.verdict)
      all = own;
  }
  return all;
}

}  // namespace assay::oracles

#include "assay/checking/models.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/checking/layer_tree.hpp"

namespace assay::checking {
namespace {

/// Hard values or drawn weights may overflow in any model.
bool is_ruined(const Judgement& whole, const Trial& trial) {
  return whole.ruin && (whole.failure || trial.values.empty());
}

/// A write or a wrong shape is the whole's own affair, and a NaN that was put in is no layer's
/// input.
bool has_use_for_layers(const Judgement& whole, const Trial& trial) {
  if (whole.work == 0 || whole.is_final || whole.verdict == Verdict::unsupported ||
      trial.has_family("spoiled") || trial.has_family("nan"))
    return false;
  return !whole.failure || whole.failure->kind == Failure::Kind::value ||
         whole.failure->kind == Failure::Kind::error;
}

/// The layer's failure takes the place of the whole's.
void blame_call(Judgement& whole, const LayerCall& call, const Failure& failure) {
  whole.blame.layer = call.name;
  whole.blame.call = call.number;
  whole.blame.is_alone = !call.name.empty();
  if (whole.blame.is_alone || !whole.failure) whole.fail(failure);
}

void blame_the_first(Judgement& whole, const Trial& trial, const LayerTree& tree,
                     const std::vector<LayerCall>& calls) {
  const Places wrong = tree.wrong();
  const bool is_lost = is_ruined(whole, trial);
  for (std::size_t place = 0; place < calls.size() && !whole.blame.layer; ++place) {
    const Judgement& own = tree.judgement(place);
    const auto& failure = std::ranges::count(wrong, place) > 0 ? own.failure
                          : is_lost                            ? own.ruin
                                                               : std::nullopt;
    if (failure)
      blame_call(whole, calls[place],
                 calls[place].name.empty() && whole.ruin ? *whole.ruin : *failure);
  }
  Names& others = whole.blame.other_layers;
  for (const std::size_t place : wrong) {
    const std::string& name = calls[place].name;
    if (name != whole.blame.layer && std::ranges::count(others, name) == 0) others.push_back(name);
  }
}

/// Watching a layer changes what a compiler fuses. So each part is compiled by itself, on the
/// values that it got in an eager run.
void blame_a_compiled_part(Judgement& whole, const Problem& problem, const TrialInputs& inputs) {
  LayerJudge judge(problem, inputs, true);
  const Judgement shipped = whole;
  LayerTree tree(problem, judge, shipped);
  const auto start =
      whole.blame.is_alone ? judge.find(*whole.blame.layer, whole.blame.call) : std::nullopt;
  const auto part = whole.blame.is_alone && !start ? std::nullopt : tree.narrow_down(start);
  if (part) blame_call(whole, judge.run().calls[*part], *tree.judgement(*part).failure);
  whole.blame.remark = whole.blame.is_alone
                           ? "it is the smallest part that is still wrong when it is compiled alone"
                           : "only the whole shows it: no part is wrong when it is compiled alone";
  if (!whole.blame.is_alone) whole.blame.layer.reset();
}

void add_layers(Judgement& whole, const Problem& problem, const TrialInputs& inputs, Depth depth) {
  LayerJudge judge(problem, inputs, false);
  const LayerCalls run = judge.run();
  const Judgement shipped = whole;
  if (!whole.ruin && (problem.facts.is_large_model || problem.table_samples == 0))
    judge.spare_equal_layers();
  LayerTree tree(problem, judge, shipped);
  const bool has_layers =
      std::ranges::any_of(run.calls, [](const LayerCall& each) { return !each.name.empty(); });
  if (whole.failure) whole.blame.layer = run.raised_in;
  if (has_layers) {
    tree.judge_all(depth);
    blame_the_first(whole, inputs.call.trial, tree, run.calls);
    if (whole.failure && !whole.blame.layer) {
      if (const auto part = tree.narrow_down(std::nullopt))
        blame_call(whole, run.calls[*part], *tree.judgement(*part).failure);
      else
        whole.blame.remark = "only the whole shows it: no layer is wrong alone";
    }
    whole.layers = tree.rows();
    if (whole.layers.empty() || !whole.layers.back().name.empty() ||
        whole.layers.back().is_own_code)
      whole.layers.push_back({"", false, shipped.verdict, shipped.deviations});
    whole.work += tree.work();
    std::ranges::move(tree.notes(), std::back_inserter(whole.notes));
  }
  if (!whole.failure && tree.covers_the_model()) {
    whole.layer_sensitivities = tree.sensitivities();
    if (whole.verdict == Verdict::undecided && !whole.unconfirmed) {
      whole.notes.push_back("each layer was right, and the whole was not judged: " + whole.reason);
      std::tie(whole.verdict, whole.reason) = std::pair(Verdict::ok, "");
    }
  }
  const auto blamed =
      whole.blame.is_alone ? judge.find(*whole.blame.layer, whole.blame.call) : std::nullopt;
  if (whole.failure && run.is_compiled && (!blamed || run.calls[*blamed].is_compiled))
    blame_a_compiled_part(whole, problem, inputs);
}

/// A layer inside a compiled part shows only in an eager run.
std::pair<LayerJudge, std::size_t> call_named_in(const Problem& problem, Judge& judge,
                                                 const Trial& trial) {
  const TrialInputs inputs = judge.inputs_of(trial);
  for (const bool enters_compiled : {false, true}) {
    LayerJudge layers(problem, inputs, enters_compiled);
    if (const auto place = layers.find(trial.layer, trial.layer_call))
      return {std::move(layers), *place};
    if (!layers.run().is_compiled) break;
  }
  throw Undecided("the two models do not both make that call of the layer");
}

}  // namespace

void study_the_model(Problem& problem, const Trial& trial) {
  std::size_t parameters = 0;
  bool has_f32 = false;
  for (const Argument& each : problem.plain) {
    parameters += each.is_given() ? 0 : each.values.count();
    has_f32 |= each.values.type == &Encoding::of(DType::f32);
  }
  const bool is_large = parameters > std::size_t{1} << 22;
  if (!has_f32 && !is_large) return;
  const SharedMemory::Scope scope(*problem.memory);
  const LayerCalls run =
      LayerJudge(problem, {Call::of(problem, {.seed = trial.seed, .sizes = trial.sizes})}, true)
          .run();
  Facts& facts = problem.facts;
  facts.autocast = problem.python->facts().autocast;
  if (facts.autocast != nullptr)
    facts.notes.push_back(
        fmt::format("the kernel autocasts to {}, so the reference did too", facts.autocast->name));
  facts.is_large_model = is_large && facts.are_modules && !run.is_compiled &&
                         run.calls.size() > 1 && run.calls.back().name.empty();
  if (facts.is_large_model)
    facts.notes.emplace_back(
        "the gradients of large parameters were judged in their layers, and not in the whole");
}

/// Layers are measured in place of the whole, which is dearer and shows less.
Judgement judge_with_layers(Problem& problem, Judge& judge, const Trial& trial, Depth depth) {
  if (!problem.facts.has_layers || !trial.layer.empty() || trial.is_hollow)
    return judge(trial, depth);
  Judgement whole = judge(trial, std::min(depth, Depth::full));
  if (!has_use_for_layers(whole, trial)) return whole;
  whole.is_measured = depth == Depth::measuring;
  try {
    const Assumption assumption(problem, trial.assumed);
    add_layers(whole, problem, judge.inputs_of(trial), depth);
  } catch (const Undecided& cause) {
    whole.notes.push_back(std::string("the layers were not judged: ") + cause.what());
  }
  if (depth == Depth::measuring && whole.verdict == Verdict::ok &&
      (whole.layer_sensitivities.empty() || !are_sensitive(problem, whole.layer_sensitivities))) {
    const Judgement measured = judge(trial, depth);
    whole.sensitivities = measured.sensitivities;
    whole.is_measured = measured.verdict == Verdict::ok || !whole.layer_sensitivities.empty();
  }
  return whole;
}

Judgement judge_layer_alone(const Problem& problem, Judge& judge, const Trial& trial, Depth depth) {
  if (!problem.facts.has_layers)
    throw Undecided("the trial names a layer, and the kernel has none");
  auto [layers, place] = call_named_in(problem, judge, trial);
  Judgement judgement = layers(place, false, depth);
  Trial whole = trial;
  whole.layer.clear();
  if (const auto ruin = judgement.ruin;
      ruin && !judgement.failure && is_ruined(judge(whole, Depth::quick), whole))
    judgement.fail(*ruin);
  judgement.blame = {trial.layer, trial.layer_call, true};
  return judgement;
}

std::string script_of_layer(const Problem& problem, Judge& judge, const Trial& trial,
                            const Failure& failure, const std::string& data_file) {
  auto [layers, place] = call_named_in(problem, judge, trial);
  return layers.script(place, failure, data_file);
}

void add_blame(fuzz::Finding& finding, const Blame& blame) {
  if (blame.layer) finding.notes.emplace_back("layer", *blame.layer);
  if (blame.call > 0) finding.notes.emplace_back("its call", std::to_string(blame.call + 1));
  if (!blame.other_layers.empty())
    finding.notes.emplace_back("also wrong", some_of(blame.other_layers));
  if (!blame.remark.empty()) finding.notes.emplace_back("hint", blame.remark);
}

}  // namespace assay::checking

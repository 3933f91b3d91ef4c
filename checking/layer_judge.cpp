#include "assay/checking/layer_judge.hpp"

#include <algorithm>

#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

/// A small misfit must come again on other draws, and a layer has only the values that it got. A
/// common factor keeps their ties, zeros and masks, and changes every rounding.
Array redrawn(SharedMemory& memory, const Array& array, std::uint64_t seed) {
  if (!array.type->is_inexact()) return array;
  const double factor = random_for(seed, "layer").uniform(0.7, 0.95);
  std::vector<double> values = array.numbers();
  for (double& x : values) x *= factor;
  const Array result = memory.allocate(*array.type, array.shape);
  result.write(0, values);
  return result;
}

/// -inf is a mask.
bool is_spoiled_array(const Array& array) {
  bool found = false;
  for_each_stretch(array, [&](std::size_t, std::span<const double> values) {
    found = found || std::ranges::any_of(values, [](double x) { return !(x < HUGE_VAL); });
  });
  return found;
}

/// Two calls, and a few passes over their tensors.
double work_of_equal_bits(const Problem& layer) {
  double work = 50'000;
  for (const Argument& each : layer.plain) work += static_cast<double>(each.values.count());
  return work;
}

bool has_narrow_values(const Problem& model) {
  return model.roundoff() > 1e-6 || !model.options.dtypes.empty();
}

}  // namespace

LayerJudge::LayerJudge(const Problem& model, const TrialInputs& inputs, bool enters_compiled)
    : model_(model), call_(inputs.call) {
  for (Argument& each : call_.arguments) each.is_left_to_its_layer = false;
  Request kernel = call_.laid_out_request(model, inputs.directions);
  Request reference = call_.dense_request({});
  for (std::size_t place = 0; place < call_.arguments.size(); ++place) {
    if (!call_.arguments[place].is_given()) kernel.inputs[place] = reference.inputs[place];
  }
  // The run only shows which values have derivatives.
  if (kernel.mode != "value") kernel.mode = reference.mode = "vjp";
  kernel.directions.tangents.clear();
  run_ = model.python->run_layers(kernel, reference, enters_compiled);
}

std::optional<std::size_t> LayerJudge::find(const std::string& layer, std::int64_t number) const {
  const auto found = std::ranges::find_if(run_.calls, [&](const LayerCall& each) {
    return each.name == layer && each.number == number;
  });
  return found == run_.calls.end() ? std::nullopt : std::optional(found - run_.calls.begin());
}

/// What a layer writes into its inputs is for the layers around it to show.
Problem LayerJudge::problem_of(const EnteredLayer& layer) const {
  Problem problem{.memory = model_.memory,
                  .kernel = model_.kernel,
                  .reference = model_.reference,
                  .python = model_.python,
                  .options = {.modes = model_.options.modes,
                              .mutates = {cotangents_name},
                              .precision = model_.options.precision,
                              .withdrawn = model_.options.withdrawn},
                  .facts = model_.facts,
                  .plain = layer.arguments};
  problem.table_samples = model_.facts.is_large_model ? 0 : model_.table_samples;
  problem.facts.has_layers = problem.facts.is_large_model = false;
  problem.facts.is_layer = true;
  problem.facts.autocast = layer.autocasts ? model_.python->facts().autocast : nullptr;
  for (const Argument& each : layer.arguments) {
    problem.options.mutates.push_back(each.name);
    problem.options.fixed.push_back(each.name);
  }
  for (const auto& [place, name] : layer.state) {
    Argument& own = problem.plain.emplace_back(call_.arguments.at(place));
    own.name = name;
    own.requires_grad = own.has_derivative && !call_.is_frozen(place);
  }
  problem.apply_options(problem.plain);
  const auto drawn = [&memory = *model_.memory, own = call_.trial.seed](const Array& array,
                                                                        std::uint64_t seed) {
    return seed == own ? array : redrawn(memory, array, seed);
  };
  problem.maker = [&layer, drawn](const Sizes&, std::uint64_t seed, Slot) {
    std::vector<Argument> arguments = layer.arguments;
    for (Argument& each : arguments) each.values = drawn(each.values, seed);
    return arguments;
  };
  const auto is_usable = [](const std::optional<Array>& each) {
    return each && !is_spoiled_array(*each) && oracles::size_of(each->some_numbers(1 << 16)) > 0;
  };
  if (call_.trial.mode == "value" || std::ranges::none_of(layer.cotangents, is_usable))
    return problem;
  problem.cotangent = [&layer, drawn, is_usable](std::size_t output, std::uint64_t seed) {
    const std::optional<Array>& real = layer.cotangents.at(output);
    return is_usable(real) ? std::optional(drawn(*real, seed)) : std::nullopt;
  };
  return problem;
}

/// Hard values in the model's inputs may make those of any layer hard.
Trial LayerJudge::trial_of(const Problem& layer) const {
  const Trial& whole = call_.trial;
  const bool has_derivatives = std::ranges::any_of(layer.plain, &Argument::has_derivative);
  Trial trial{
      .seed = whole.seed, .mode = has_derivatives ? whole.mode : "value", .no_grad = whole.no_grad};
  for (const auto& [name, kinds] : whole.values) {
    if (name != parameters_name) std::ranges::copy(kinds, std::back_inserter(trial.values[""]));
  }
  if (whole.layout_of(cotangents_name) != nullptr &&
      properties::overlaps(*whole.layout_of(cotangents_name)))
    trial.values[""].emplace_back("constant");
  return trial;
}

/// Real cotangents may cancel, as they do in a bias before a norm. Drawn ones then take their
/// place.
LayerJudgement LayerJudge::judge(std::size_t call, bool is_cut, Depth depth, const Sequel& sequel) {
  const SharedMemory::Scope scope(*model_.memory);
  LayerJudgement found;
  try {
    const EnteredLayer layer = model_.python->enter_layer(call, is_cut, has_narrow_values(model_));
    Problem problem = problem_of(layer);
    found.has_moved_weights = layer.has_moved_weights;
    found.kind = layer.kind + (is_cut ? " cut" : "");
    for (const Argument& each : problem.plain) found.kind += " " + each.values.type_text();
    if (std::ranges::any_of(layer.arguments, is_spoiled_array, &Argument::values))
      throw Undecided("its inputs are not finite");
    if (depth == Depth::measuring && measured_.contains(found.kind)) depth = Depth::full;
    const Trial trial = trial_of(problem);
    Judge judge(problem, trial);
    Judgement& judgement = found;
    found.has_same_bits = spares_equal_layers_ && depth != Depth::measuring &&
                          !unequal_.contains(found.kind) && judge.gives_the_same_bits(trial);
    if (found.has_same_bits) {
      found.work = work_of_equal_bits(problem);
    } else {
      if (depth != Depth::measuring) unequal_.insert(found.kind);
      judgement = judge(trial, depth);
    }
    if (problem.cotangent && !found.failure &&
        (found.verdict != Verdict::ok || !are_sensitive(model_, found.sensitivities))) {
      const double work = found.work;
      problem.cotangent = nullptr;
      judgement = judge(trial, depth);
      found.work += work;
    }
    if (depth == Depth::measuring && found.verdict == Verdict::ok) measured_.insert(found.kind);
    // A declaration would be the whole model's.
    if (found.failure) found.failure->declaration.reset();
    if (sequel) sequel(judge, trial);
  } catch (const Undecided& cause) {
    std::tie(found.verdict, found.reason) = std::pair(Verdict::undecided, cause.what());
  } catch (const NoTruth&) {
    std::tie(found.verdict, found.reason) =
        std::pair(Verdict::undecided, "the reference's layer raised when it ran alone");
  }
  model_.python->leave_layer();
  return found;
}

LayerJudgement LayerJudge::operator()(std::size_t call, bool is_cut, Depth depth) {
  return judge(call, is_cut, depth, nullptr);
}

std::string LayerJudge::script(std::size_t call, const Failure& failure,
                               const std::string& data_file) {
  std::string text;
  judge(call, false, Depth::quick,
        [&](Judge& judge, const Trial& trial) { text = judge.script(trial, failure, data_file); });
  return text;
}

}  // namespace assay::checking

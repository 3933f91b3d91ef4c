// What one trial showed.
#pragma once

#include "assay/checking/layer_row.hpp"
#include "assay/checking/observation.hpp"

namespace assay::checking {

/// A quick judgement takes fewer samples, and a measuring one finds the sensitivities too.
enum class Depth { quick, full, measuring };

/// By the name of a result.
using Sensitivities = std::map<std::string, oracles::Sensitivity>;

/// Whether a wrong scale that is too large for a pass would have shown in each.
inline bool are_sensitive(const Problem& problem, const Sensitivities& sensitivities) {
  return std::ranges::all_of(sensitivities, [&](const auto& each) {
    return each.second.scale <= problem.required_sensitivity();
  });
}

/// Where in a model a failure lies.
struct Blame {
  /// The first wrong layer. It is empty for the model's own code, and missing if none is wrong.
  std::optional<std::string> layer;
  std::int64_t call = 0;
  /// Whether the failure is that of the layer's call alone.
  bool is_alone = false;
  Names other_layers;
  std::string remark;
};

struct Judgement {
  Verdict verdict = Verdict::ok;
  std::string reason;
  std::optional<Failure> failure;
  /// A small misfit that did not come again on other draws. The trial is then undecided.
  std::optional<Failure> unconfirmed;
  /// In elements that the reference's operators take or give.
  double work = 0;
  int compilations = 0;
  bool is_measured = false;
  Sensitivities sensitivities;
  /// Whether the reference has no answer for these values.
  bool is_outside_the_domain = false;
  /// Whether a row was compared with itself in its batch.
  bool has_lone_row = false;
  /// No other trial could say more.
  bool is_final = false;
  /// What a report must say, such as what could not be compared.
  Names notes;
  Deviations deviations;
  Launches launches;

  /// Of a model or a layer: an output that its dtype could not hold, though no step is to blame.
  std::optional<Failure> ruin;
  std::vector<LayerRow> layers;
  /// In one layer of each kind. It is empty unless the layers that were judged cover the model.
  Sensitivities layer_sensitivities;
  Blame blame;

  void fail(const Failure& found) {
    failure = found;
    verdict = found.verdict;
    reason = found.reason;
  }
};

}  // namespace assay::checking

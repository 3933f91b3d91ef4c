// What the trials of a check have shown, and what they have left out.
#pragma once

#include "assay/checking/judge.hpp"

namespace assay::checking {

class Coverage {
 public:
  explicit Coverage(const Problem& problem) : problem_(problem) {}

  /// A trial that stands in for one that could not be judged takes its place.
  void add(const Trial& trial, const Judgement& judgement, bool is_stand_in);
  void add_refused_layout(const std::string& argument, const std::string& layout);
  /// Without the layouts that the kernel is known to refuse.
  Trial without_refused(Trial trial) const;

  /// What the kernel relies on, and the user has not declared.
  void suggest(Terms terms) { suggestion_ = std::move(terms); }
  const Terms& suggestion() const { return suggestion_; }
  const Options& options() const { return problem_.options; }

  int measured() const { return measured_; }
  bool is_final() const { return !final_reason_.empty(); }
  /// The smallest relative errors that would have shown, in the result where they are largest.
  std::optional<oracles::Sensitivity> sensitivity() const;
  bool is_sensitive() const;
  /// Whether those errors were planted in layers, and not in the whole.
  bool is_of_layers() const { return &shown() == &layer_sensitivities_; }
  /// Of the first trial in which a layer was wrong, or else of the first that had any.
  const std::vector<LayerRow>& layers() const { return layers_; }
  /// For each size, the largest in a trial that passed.
  const Sizes& largest() const { return largest_; }
  /// Why the trials are no pass, though none failed, with advice. It is empty if they are one.
  std::string shortfall() const;
  Names notes() const;

 private:
  /// Of the layers, unless only the whole's are enough.
  const Sensitivities& shown() const;

  const Problem& problem_;
  std::int64_t trials_ = 0, judged_ = 0;
  std::map<std::string, std::int64_t> judged_by_mode_, notes_;
  /// Why trials were not judged, and whether that was the kernel's refusal.
  std::map<std::pair<std::string, bool>, std::int64_t> reasons_;
  std::map<std::string, std::set<std::string>> refused_;
  Sensitivities sensitivities_, layer_sensitivities_;
  std::vector<LayerRow> layers_;
  bool has_wrong_layers_ = false;
  int measured_ = 0;
  bool has_lone_rows_ = false;
  Terms suggestion_;
  Sizes largest_;
  std::string final_reason_;
};

}  // namespace assay::checking

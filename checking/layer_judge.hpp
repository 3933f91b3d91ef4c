// Judges single calls of a model's layers, each as a kernel of its own.
#pragma once

#include "assay/checking/judge.hpp"
#include "assay/checking/python_process.hpp"

namespace assay::checking {

struct LayerJudgement : Judgement {
  /// The layer's class and the types of its arguments.
  std::string kind;
  bool has_moved_weights = false;
};

class LayerJudge {
 public:
  /// Runs both models on the trial's inputs. It must end before the model's judge is used again.
  LayerJudge(const Problem& model, const TrialInputs& inputs, bool enters_compiled);

  const LayerCalls& run() const { return run_; }
  /// The place of that call.
  std::optional<std::size_t> find(const std::string& layer, std::int64_t number) const;

  /// With `is_cut`, of its own code alone. Only the first layer of each kind is measured.
  LayerJudgement operator()(std::size_t call, bool is_cut, Depth depth);
  /// As Judge gives it.
  std::string script(std::size_t call, const Failure& failure, const std::string& data_file);

 private:
  /// Gets the judge that had the last word.
  using Sequel = std::function<void(Judge&, const Trial&)>;

  Problem problem_of(const EnteredLayer& layer) const;
  Trial trial_of(const Problem& layer) const;
  LayerJudgement judge(std::size_t call, bool is_cut, Depth depth, const Sequel& sequel);

  const Problem& model_;
  Call call_;
  LayerCalls run_;
  std::set<std::string> measured_;
};

}  // namespace assay::checking

// Decides from the judgements of single calls which layers of a model are wrong.
#pragma once

#include "assay/checking/layer_judge.hpp"

namespace assay::checking {

/// "a, b and 7 more"
std::string some_of(const Names& names);

class LayerTree {
 public:
  /// Both must outlive it. `whole` is the judgement of the model in the same trial.
  LayerTree(const Problem& model, LayerJudge& judge, const Judgement& whole);

  /// Each call from the innermost outwards, so that no error is judged twice.
  void judge_all(Depth depth);
  /// The smallest part of that call, or else of the model, that is wrong with all that is in it.
  std::optional<std::size_t> narrow_down(std::optional<std::size_t> call);

  /// In the order of their ends. None lies inside another.
  Places wrong() const;
  const Judgement& judgement(std::size_t call) const { return nodes_[call].judgement; }
  /// Whether every line of the model lies in a call that is right.
  bool covers_the_model() const;
  Sensitivities sensitivities() const;
  std::vector<LayerRow> rows() const;
  Names notes() const;
  double work() const { return work_; }

 private:
  struct Node {
    Places children;
    LayerJudgement judgement{{Verdict::undecided}};
    /// Whether that judgement is of its own code alone.
    bool is_cut = false;
    /// Whether it is right with all that is in it.
    bool is_covered = false;
    /// Whether it differs in a way that the code around it makes up for.
    bool is_made_up_for = false;
    /// Itself, or those inside it.
    Places wrong;
  };

  const LayerCall& call(std::size_t place) const { return judge_.run().calls[place]; }
  bool is_the_model(std::size_t place) const;
  LayerJudgement judged(std::size_t place, bool is_cut, Depth depth);
  bool may_be_meant(std::size_t place) const;
  void settle(std::size_t place, Depth depth);

  const Problem& model_;
  LayerJudge& judge_;
  const Judgement& whole_;
  std::vector<Node> nodes_;
  /// The calls that lie in no other, or else in the model's own.
  Places outermost_;
  double work_ = 0;
};

}  // namespace assay::checking

#pragma once

#include <functional>
#include <vector>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// What a rule sees of its operation. These are traced exactly when the walk records.
struct Saved {
  std::vector<Tensor> inputs;
  Tensor output;
};

/// The values that a rule reads. Of the others it sees only the dtype and shape, and they are
/// freed.
enum class Saves { everything, inputs, other_inputs, output, nothing };

/// The derivative of an operation with respect to one input, written with differentiable
/// operators. It captures no traced tensor. The walk casts each result, and sums or expands it
/// to the right shape.
struct Rule {
  using Map = std::function<Tensor(const Saved&, std::size_t input, const Tensor&)>;
  /// From the output's cotangent to the input's.
  Map reverse;
  /// From the input's tangent to its share of the output's.
  Map forward;
  Saves saves = Saves::everything;
};

using SharedRule = std::shared_ptr<const Rule>;

/// One recorded operation. It never changes while a tensor refers to it.
struct Node {
  Node(const Tensor& output, std::vector<Tensor> operands, SharedRule derivative);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  /// Frees a chain of any length without recursion.
  ~Node();

  /// `output` with a new node.
  static Tensor attach(const Tensor& output, std::vector<Tensor> inputs, SharedRule rule);
  /// `output`, which has this node, with the elements that were saved of it.
  Tensor saved_output(const Tensor& output) const { return {output.form_, kept_, output.node_}; }

  std::vector<Tensor> inputs;
  SharedRule rule;

 private:
  Tensor::Storage kept_;
};

/// `output`, traced if it is inexact and some input is traced.
Tensor record(const Tensor& output, std::vector<Tensor> inputs, Rule rule);
Tensor record(const Tensor& output, std::vector<Tensor> inputs, const SharedRule& rule);

/// `x` with a node of its own, so that derivatives can be taken with respect to it. They pass
/// through to whatever `x` was computed from. Integers and booleans stay untraced.
Tensor traced(const Tensor& x);

}  // namespace assay::engine

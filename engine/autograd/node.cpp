#include "assay/engine/autograd/node.hpp"
#include "assay/engine/autograd/rules.hpp"

#include <algorithm>

namespace assay::engine {

namespace {

bool is_recorded(const Tensor& output, const std::vector<Tensor>& inputs) {
  return is_inexact(output.dtype()) && std::ranges::any_of(inputs, &Tensor::is_traced);
}

}  // namespace

Node::Node(const Tensor& output, std::vector<Tensor> operands, SharedRule derivative)
    : inputs(std::move(operands)), rule(std::move(derivative)) {
  const Saves saves = rule->saves;
  if (saves == Saves::everything || saves == Saves::output) kept_ = output.storage_;
  if (saves == Saves::everything || saves == Saves::inputs) return;
  const auto traced_inputs = std::ranges::count_if(inputs, &Tensor::is_traced);
  for (Tensor& input : inputs) {
    if (saves != Saves::other_inputs || traced_inputs == (input.is_traced() ? 1 : 0))
      input.storage_.reset();
  }
}

Node::~Node() {
  std::vector<Tensor> pending = std::move(inputs);
  while (!pending.empty()) {
    const std::shared_ptr<Node> node = std::move(pending.back().node_);
    pending.pop_back();
    if (node.use_count() != 1) continue;
    if (pending.empty()) pending.swap(node->inputs);
    for (Tensor& input : node->inputs) pending.push_back(std::move(input));
    node->inputs.clear();
  }
}

Tensor Node::attach(const Tensor& output, std::vector<Tensor> inputs, SharedRule rule) {
  return {output.form_, output.storage_,
          std::make_shared<Node>(output, std::move(inputs), std::move(rule))};
}

Tensor record(const Tensor& output, std::vector<Tensor> inputs, Rule rule) {
  if (!is_recorded(output, inputs)) return output.detached();
  return Node::attach(output, std::move(inputs), std::make_shared<const Rule>(std::move(rule)));
}

Tensor record(const Tensor& output, std::vector<Tensor> inputs, const SharedRule& rule) {
  if (!is_recorded(output, inputs)) return output.detached();
  return Node::attach(output, std::move(inputs), rule);
}

Tensor traced(const Tensor& x) {
  return is_inexact(x.dtype()) ? Node::attach(x, {x}, identity_rule()) : x;
}

}  // namespace assay::engine

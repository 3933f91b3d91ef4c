#include "assay/engine/autograd/node.hpp"

#include <algorithm>

namespace assay::engine {

Node::~Node() {
  std::vector<Tensor> pending = std::move(inputs);
  while (!pending.empty()) {
    const std::shared_ptr<Node> node = std::move(pending.back().node_);
    pending.pop_back();
    if (node.use_count() != 1) continue;
    for (Tensor& input : node->inputs) pending.push_back(std::move(input));
    node->inputs.clear();
  }
}

Tensor Node::attach(const Tensor& output, std::vector<Tensor> inputs, const Rule& rule) {
  return {output.view_, std::make_shared<Node>(std::move(inputs), rule)};
}

Tensor record(const Tensor& output, std::vector<Tensor> inputs, const Rule& rule) {
  if (!is_inexact(output.dtype()) || std::ranges::none_of(inputs, &Tensor::is_traced)) {
    return output.detached();
  }
  return Node::attach(output, std::move(inputs), rule);
}

Tensor traced(const Tensor& x) {
  const auto unchanged = [](const Saved&, std::size_t, const Tensor& d) { return d; };
  return is_inexact(x.dtype()) ? Node::attach(x, {x}, {unchanged, unchanged}) : x;
}

}  // namespace assay::engine

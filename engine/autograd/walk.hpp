#pragma once

// Derivatives of tensors that were computed from `traced` ones.

#include <utility>
#include <vector>

#include "assay/engine/autograd/node.hpp"

namespace assay::engine {

using Tensors = std::vector<Tensor>;

/// Whether a walk's results are traced, and so can be differentiated in turn.
enum class Recording { off, on };

/// Reverse mode: for each x, the cotangent that the g of each y add up to, or zeros.
Tensors pull_back(const Tensors& y, const Tensors& x, const Tensors& g,
                  Recording recording = Recording::off);

/// Forward mode: for each y, the tangent that the t of each x add up to, or zeros.
Tensors push_forward(const Tensors& y, const Tensors& x, const Tensors& t,
                     Recording recording = Recording::off);

/// In the order of the nodes' addresses.
using Derivatives = std::vector<std::pair<const Node*, Tensor>>;

/// The untraced gradient of the sum of `loss`, at its node and every node that it depends on.
Derivatives all_gradients(const Tensor& loss);

}  // namespace assay::engine

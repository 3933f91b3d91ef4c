#include "assay/engine/autograd/walk.hpp"

#include <algorithm>
#include <unordered_set>

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/error.hpp"

namespace assay::engine {
namespace {

using Nodes = std::unordered_set<const Node*>;

Nodes nodes_of(const Tensors& tensors) {
  Nodes nodes;
  for (const Tensor& tensor : tensors) nodes.insert(tensor.node());
  return nodes;
}

/// The traced tensors that `outputs` depend on, themselves included, each after its inputs.
Tensors ancestry(const Tensors& outputs) {
  Tensors order;
  Nodes seen;
  std::vector<std::pair<const Tensor*, std::size_t>> path;
  const auto enter = [&](const Tensor& tensor) {
    if (tensor.is_traced() && seen.insert(tensor.node()).second) path.emplace_back(&tensor, 0);
  };
  for (const Tensor& output : outputs) {
    enter(output);
    while (!path.empty()) {
      auto& [tensor, next_input] = path.back();
      if (next_input < tensor->node()->inputs.size()) {
        enter(tensor->node()->inputs[next_input++]);
      } else {
        order.push_back(*tensor);
        path.pop_back();
      }
    }
  }
  return order;
}

/// Those in `order` that are among `sources` or depend on one.
Nodes descendants(const Tensors& order, const Nodes& sources) {
  Nodes found;
  const auto is_found = [&](const Tensor& input) { return found.contains(input.node()); };
  for (const Tensor& tensor : order) {
    const Node* node = tensor.node();
    if (sources.contains(node) || std::ranges::any_of(node->inputs, is_found)) found.insert(node);
  }
  return found;
}

/// The derivatives gathered so far. Shares of a 16-bit one add up in f32 and are rounded once.
class Walk {
 public:
  explicit Walk(Recording recording) : recording_(recording) {}

  void seed(const Tensors& at, const Tensors& seeds) {
    for (std::size_t i = 0; i < at.size(); ++i) {
      if (at[i].is_traced()) add_share(at[i], visible(seeds[i]));
    }
  }

  /// Passes cotangents to the `wanted` nodes, and forgets each after use unless it is `kept`.
  void run_reverse(const Tensors& order, const Nodes& wanted, const Nodes& kept) {
    for (auto output = order.rbegin(); output != order.rend(); ++output) {
      const Node* node = output->node();
      if (!totals_.contains(node)) continue;
      const Tensor g = total(*output);
      const Saved values = saved(*output);
      for (std::size_t i = 0; i < node->inputs.size(); ++i) {
        const Tensor& input = node->inputs[i];
        if (!wanted.contains(input.node())) continue;
        add_share(input, sum_to(node->rule.reverse(values, i, g), input.shape()));
      }
      if (!kept.contains(node)) totals_.erase(node);
    }
  }

  void run_forward(const Tensors& order) {
    for (const Tensor& output : order) {
      const Node* node = output.node();
      const Saved values = saved(output);
      for (std::size_t i = 0; i < node->inputs.size(); ++i) {
        const Tensor& input = node->inputs[i];
        if (!totals_.contains(input.node())) continue;
        add_share(output, expand(node->rule.forward(values, i, total(input)), output.shape()));
      }
    }
  }

  Tensor total(const Tensor& at) const {
    const auto found = totals_.find(at.node());
    return found == totals_.end() ? zeros_like(at) : to(found->second, at.dtype());
  }

  Tensors totals(Tensors at) const {
    for (Tensor& tensor : at) tensor = total(tensor);
    return at;
  }

 private:
  Tensor visible(const Tensor& x) const { return recording_ == Recording::on ? x : x.detached(); }

  Saved saved(const Tensor& output) const {
    Saved values{output.node()->inputs, visible(output)};
    for (Tensor& input : values.inputs) input = visible(input);
    return values;
  }

  void add_share(const Tensor& at, const Tensor& share) {
    const auto [entry, is_first] = totals_.try_emplace(at.node(), share);
    if (is_first) return;
    const DType dtype = promote(at.dtype(), DType::f32);
    entry->second = to(entry->second, dtype) + to(share, dtype);
  }

  Recording recording_;
  Derivatives totals_;
};

void check(std::string_view name, const Tensors& y, const Tensors& x, const Tensors& seeded,
           const Tensors& seeds) {
  Call call{name, {y.begin(), y.end()}};
  call.operands.insert(call.operands.end(), x.begin(), x.end());
  const bool inexact = std::ranges::all_of(call.operands, is_inexact, &Operand::dtype);
  call.operands.insert(call.operands.end(), seeds.begin(), seeds.end());
  call.require(inexact, "only floating and complex tensors have derivatives");
  const auto same_type = [](const Tensor& a, const Tensor& b) {
    return a.dtype() == b.dtype() && a.shape() == b.shape();
  };
  call.require(std::ranges::equal(seeded, seeds, same_type),
               &seeded == &y ? "each y needs one cotangent of its dtype and shape"
                             : "each x needs one tangent of its dtype and shape");
}

}  // namespace

Tensors pull_back(const Tensors& y, const Tensors& x, const Tensors& g, Recording recording) {
  check("vjp", y, x, y, g);
  const Tensors order = ancestry(y);
  const Nodes sources = nodes_of(x);
  Walk walk(recording);
  walk.seed(y, g);
  walk.run_reverse(order, descendants(order, sources), sources);
  return walk.totals(x);
}

Tensors push_forward(const Tensors& y, const Tensors& x, const Tensors& t, Recording recording) {
  check("jvp", y, x, x, t);
  Walk walk(recording);
  walk.seed(x, t);
  walk.run_forward(ancestry(y));
  return walk.totals(y);
}

Derivatives all_gradients(const Tensor& loss) {
  Call{"backward", {loss}}.require_defined(is_inexact(loss.dtype()), loss.dtype());
  const Tensors order = ancestry({loss});
  const Nodes all = nodes_of(order);
  Walk walk(Recording::off);
  walk.seed({loss}, {ones_like(loss)});
  walk.run_reverse(order, all, all);
  Derivatives gradients;
  for (const Tensor& tensor : order) gradients.emplace(tensor.node(), walk.total(tensor));
  return gradients;
}

}  // namespace assay::engine

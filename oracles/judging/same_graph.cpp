#include "assay/oracles/judging/same_graph.hpp"

#include <algorithm>

namespace assay::oracles {

bool is_the_same_graph(const Program& a, const Program& b) {
  const auto type = [](const Input& x) {
    return std::tie(x.literal.dtype, x.literal.shape, x.literal.layout, x.shares);
  };
  return a.steps == b.steps && a.outputs == b.outputs &&
         a.earlier_calls.size() == b.earlier_calls.size() &&
         std::ranges::equal(a.inputs, b.inputs, {}, type, type);
}

}  // namespace assay::oracles

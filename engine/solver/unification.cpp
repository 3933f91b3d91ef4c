// Huet's algorithm: two classes are merged before their children are unified, so no pair is met
// twice, and cycles are looked for once, at the end.

#include "assay/engine/solver/unification.hpp"

#include <algorithm>

#include "assay/engine/solver/conversion.hpp"
#include "assay/engine/solver/diagnostic.hpp"

namespace assay::engine::types {
namespace {

using Sort = Term::Sort;

TypeError escape() {
  return TypeError({Code::escape, "a bound type variable would leave its function"});
}

std::optional<Diagnostic> head_clash(const Term& a, const Term& b) {
  Diagnostic mismatch{Code::mismatch, "the types differ"};
  if (a.sort != b.sort || a.sort == Sort::placeholder) return mismatch;
  if (a.sort == Sort::position)
    return a.outward == b.outward && a.index == b.index ? std::nullopt : std::optional(mismatch);
  const Type& x = a.source;
  const Type& y = b.source;
  if (same_head(x, y) && x.head().identity == y.head().identity) return std::nullopt;
  if (!x.is(Form::tensor) || !y.is(Form::tensor)) return mismatch;
  if (x.dtype() != y.dtype()) {
    return Diagnostic{Code::dtype, "the dtypes " + std::string(name(x.dtype())) + " and " +
                                       std::string(name(y.dtype())) + " differ"};
  }
  return Diagnostic{Code::rank, "the ranks " + std::to_string(x.dims().size()) + " and " +
                                    std::to_string(y.dims().size()) + " differ"};
}

class Unifier {
 public:
  Unifier(Graph& graph, TermId left, TermId right) : graph_(graph), pairs_{{left, right}} {}

  void run() {
    for (std::size_t next = 0; next < pairs_.size(); ++next) unify_pair(next);
  }

 private:
  struct Pair {
    TermId left;
    TermId right;
    /// It is this child of that pair.
    std::size_t parent = 0;
    std::size_t child = 0;
  };

  [[noreturn]] void fail(std::size_t pair, Diagnostic diagnostic) const {
    for (; pair > 0; pair = pairs_[pair].parent) diagnostic.path.push_back(pairs_[pair].child);
    std::ranges::reverse(diagnostic.path);
    throw TypeError(std::move(diagnostic));
  }

  void unify_pair(std::size_t pair) {
    const Pair sides = pairs_[pair];
    if (graph_.root(sides.left) == graph_.root(sides.right)) return;
    const Term& a = graph_.value(sides.left);
    const Term& b = graph_.value(sides.right);
    graph_.merge(sides.left, sides.right);
    if (a.is_open() || b.is_open()) return;
    if (auto clash = head_clash(a, b)) fail(pair, std::move(*clash));
    if (a.sort != Sort::node) return;
    if (a.source.is(Form::tensor)) return unify_dims(pair, a, b);
    for (std::size_t child = 0, part = 0; part < a.children.size(); ++child) {
      if (a.source.is_parameter(child)) continue;
      pairs_.push_back({a.children[part], b.children[part], pair, child});
      ++part;
    }
  }

  /// Equal constants stay apart, so that each keeps its origin.
  void unify_dims(std::size_t pair, const Term& a, const Term& b) {
    std::vector<Clash> clashes;
    for (std::size_t axis = 0; axis < a.children.size(); ++axis) {
      const Term& x = graph_.value(a.children[axis]);
      const Term& y = graph_.value(b.children[axis]);
      if (x.dim == y.dim) continue;
      if (x.is_open() || y.is_open()) {
        graph_.merge(a.children[axis], b.children[axis]);
      } else {
        clashes.push_back({axis, axis, x.dim, y.dim});
      }
    }
    if (clashes.empty()) return;
    const std::string message = "the sizes " + clashes.front().left.text() + " and " +
                                clashes.front().right.text() + " differ";
    fail(pair, {.code = Code::dim, .message = message, .clashes = std::move(clashes)});
  }

  Graph& graph_;
  std::vector<Pair> pairs_;
};

}  // namespace

TermId import_closed(Graph& graph, const Type& type) {
  const TermId term = import_type(graph, type);
  if (!graph.confine(term, {})) throw escape();
  return term;
}

void unify_terms(Graph& graph, TermId left, TermId right) {
  const Graph::Mark start = graph.mark();
  Unifier(graph, left, right).run();
  if (!graph.open_classes(left))
    throw TypeError({Code::occurs, "a hole would have to contain itself"});
  if (!graph.confine_merged(start)) throw escape();
}

}  // namespace assay::engine::types

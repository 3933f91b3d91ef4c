#include "assay/engine/solver/conversion.hpp"

#include <algorithm>
#include <set>

#include "assay/engine/solver/environment.hpp"
#include "assay/engine/solver/traversal.hpp"

namespace assay::engine::types {
namespace {

using Sort = Term::Sort;

/// Every occurrence of Any is a variable of its own, so sharing cannot keep such a type small.
constexpr std::size_t most_nodes_with_any = 1'000'000;

class Importer {
 public:
  explicit Importer(Graph& graph) : graph_(graph) {}

  TermId operator()(const Type& type) {
    if (type.is(Form::hole)) return graph_.add_variable({Sort::hole, type});
    if (type.is(Form::tensor)) return import_tensor(type);
    if (type.is(Form::variable)) return import_variable(type);
    if (type.is(Form::data) && is_open(type))
      throw TypeError(
          {Code::mismatch, "a declaration cannot hold a hole, a size symbol or Any", type.span()});
    MemoKey key{key_of(type)};
    for (const std::uint64_t free : type.free_variables()) {
      const Meaning* meaning = meanings_.find(free);
      const bool is_position = meaning != nullptr && !meaning->term;
      key.insert(key.end(), {is_position ? level_ - meaning->level + 1 : 0,
                             is_position ? meaning->index : meaning != nullptr});
    }
    if (const auto found = done_.find(key); found != done_.end()) return found->second;
    return done_[key] = import_node(type);
  }

  TermId instance(const Type& function, std::span<const TermId> parameters) {
    for (std::size_t i = 0; i < parameters.size(); ++i)
      meanings_.push(function.parameters()[i], {.term = parameters[i]});
    Head head = function.head();
    head.parameter_count = 0;
    const Types body(function.children().begin() + std::ssize(parameters),
                     function.children().end());
    return import_node(Type(std::move(head), body));
  }

 private:
  /// A parameter of the quantifier at `level`, unless a term takes its place.
  struct Meaning {
    std::uint32_t level = 0;
    std::uint32_t index = 0;
    std::optional<TermId> term;
  };

  /// A parameter that an instance has replaced with a hole counts as one.
  bool is_open(const Type& type) const {
    const auto became_hole = [&](std::uint64_t free) {
      const Meaning* meaning = meanings_.find(free);
      return meaning != nullptr && meaning->term && graph_.value(*meaning->term).is_open();
    };
    return type.has_hole() || type.has_open_size() ||
           std::ranges::any_of(type.free_variables(), became_hole);
  }

  TermId import_tensor(const Type& type) {
    Term term{Sort::node, type};
    for (const Dim& dim : type.dims()) {
      term.children.push_back(dim.is_constant() ? graph_.add({Sort::constant, {}, dim})
                                                : graph_.add_variable({Sort::size, {}, dim}));
    }
    return graph_.add(std::move(term));
  }

  TermId import_variable(const Type& type) {
    const Meaning* meaning = meanings_.find(type.head().identity);
    if (meaning == nullptr) return graph_.add({Sort::node, type});
    if (meaning->term) return *meaning->term;
    return graph_.add(
        {.sort = Sort::position, .outward = level_ - meaning->level, .index = meaning->index});
  }

  TermId import_node(const Type& type) {
    const std::uint32_t outer = level_;
    if (!type.parameters().empty()) ++level_;
    std::uint32_t index = 0;
    for (const Type& parameter : type.parameters()) meanings_.push(parameter, {level_, index++});
    std::vector<TermId> children;
    for (std::size_t i = 0; i < type.children().size(); ++i) {
      if (!type.is_parameter(i)) children.push_back((*this)(type.children()[i]));
    }
    meanings_.pop(type.parameters());
    level_ = outer;
    return graph_.add({Sort::node, type, {}, std::move(children)});
  }

  Graph& graph_;
  Environment<Meaning> meanings_;
  std::uint32_t level_ = 0;
  std::map<MemoKey, TermId> done_;
};

class Resolver {
 public:
  explicit Resolver(const Graph& graph) : graph_(graph) {}

  Type operator()(TermId id) {
    const Term& term = graph_.value(id);
    if (term.sort == Sort::position) return parameter_at({term.outward, term.index});
    if (term.sort == Sort::placeholder) throw escape();
    if (term.children.empty()) return term.source;
    if (term.source.is(Form::tensor)) return resolve_tensor(term);
    const TermId root = graph_.root(id);
    if (loose_.contains(root)) {
      if (const auto found = done_.find(key(root)); found != done_.end()) return found->second;
    }
    if (++depth_ > max_depth) throw TypeError(too_deep({}));
    Type type = resolve_node(term);
    --depth_;
    note_loose_positions(root, term);
    return done_[key(root)] = std::move(type);
  }

 private:
  using Position = std::pair<std::uint32_t, std::uint32_t>;

  static TypeError escape() {
    return TypeError({Code::escape, "a bound type variable would leave its function"});
  }

  const Type& parameter_at(Position position) const {
    const auto [outward, index] = position;
    if (outward >= quantifiers_.size() || index >= quantifiers_.rbegin()[outward].size())
      throw escape();
    return quantifiers_.rbegin()[outward][index];
  }

  MemoKey key(TermId root) const {
    MemoKey found{root};
    for (const Position& position : loose_.at(root))
      found.push_back(parameter_at(position).head().identity);
    return found;
  }

  void note_loose_positions(TermId root, const Term& term) {
    std::set<Position> loose;
    const std::uint32_t own = term.binds() > 0 ? 1 : 0;
    const auto note = [&](Position inner) {
      if (inner.first >= own) loose.emplace(inner.first - own, inner.second);
    };
    for (const TermId child : term.children) {
      const Term& part = graph_.value(child);
      if (part.sort == Sort::position) note({part.outward, part.index});
      if (const auto found = loose_.find(graph_.root(child)); found != loose_.end())
        std::ranges::for_each(found->second, note);
    }
    loose_[root] = std::move(loose);
  }

  Type resolve_tensor(const Term& term) const {
    Dims dims;
    dims.reserve(term.children.size());
    for (const TermId size : term.children) dims.push_back(graph_.value(size).dim);
    return with_parts(term.source, {}, std::move(dims));
  }

  /// New parameters cannot capture a variable that a hole's solution brings in.
  Type resolve_node(const Term& term) {
    const Type& source = term.source;
    Types parameters;
    for (const Type& old : source.parameters())
      parameters.push_back(variable(old.name(), old.head().kind));
    if (!parameters.empty()) quantifiers_.push_back(parameters);
    Types children;
    auto parameter = parameters.begin();
    auto part = term.children.begin();
    for (std::size_t i = 0; i < source.children().size(); ++i)
      children.push_back(source.is_parameter(i) ? *parameter++ : (*this)(*part++));
    if (!parameters.empty()) quantifiers_.pop_back();
    return with_parts(source, std::move(children), {});
  }

  const Graph& graph_;
  std::vector<Types> quantifiers_;
  int depth_ = 0;
  /// The positions in a class that refer to quantifiers outside it.
  std::map<TermId, std::set<Position>> loose_;
  std::map<MemoKey, Type> done_;
};

}  // namespace

Type without_any(const Type& type) {
  if (!type.has_any()) return type;
  Mutator naming;
  std::size_t nodes = 0;
  const auto enter = [&](const Type& part) {
    if (!part.has_any()) return part;
    if (++nodes <= most_nodes_with_any) return naming.enter(part);
    throw TypeError({Code::limit, "the type has over " + std::to_string(most_nodes_with_any) +
                                      " parts that hold Any"});
  };
  for (std::size_t form = 0; form < form_count; ++form) naming.on(static_cast<Form>(form), enter);
  naming.on_dim(
      [](const Dim& dim) { return dim.form == Dim::Form::any ? Dim::unnamed(dim.origin) : dim; });
  return naming(type);
}

TermId import_type(Graph& graph, const Type& type) { return Importer(graph)(type); }

TermId import_instance(Graph& graph, const Type& function, std::span<const TermId> parameters) {
  return Importer(graph).instance(function, parameters);
}

Type resolved(const Graph& graph, TermId term) { return Resolver(graph)(term); }

}  // namespace assay::engine::types

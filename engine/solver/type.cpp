#include "assay/engine/solver/type.hpp"

#include <algorithm>
#include <atomic>

#include "assay/engine/solver/diagnostic.hpp"

namespace assay::engine::types {

struct Type::Node {
  Head head;
  Types children;
  Dims dims;

  int depth = 1;
  std::size_t hash = 0;
  bool has_hole = false;
  bool has_any = false;
  bool has_open_size = false;
  std::vector<std::uint64_t> free_variables;

  std::size_t first_parameter() const { return head.form == Form::data ? 1 : 0; }
  void check_children() const;
  void summarise();
  void find_free_variables();
};

namespace {

void require(bool holds, const char* cause, const Span& span) {
  if (!holds) throw TypeError({.code = Code::mismatch, .message = cause, .span = span});
}

void mix(std::size_t& hash, std::size_t part) {
  hash = (hash ^ part) * 0x9e3779b97f4a7c15;
  hash ^= hash >> 29;
}

void append(Types& types, const Types& more) {
  types.insert(types.end(), more.begin(), more.end());
}

}  // namespace

std::uint64_t new_identity() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

void Type::Node::check_children() const {
  const auto is_present = [](const Type& child) { return static_cast<bool>(child); };
  require(std::ranges::all_of(children, is_present), "a part of the type is absent", head.span);
  const std::size_t first_constraint = first_parameter() + head.parameter_count;
  require(first_constraint + head.constraint_count <= children.size(), "the type lacks parts",
          head.span);
  std::vector<std::uint64_t> bound;
  for (std::size_t i = first_parameter(); i < first_constraint; ++i) {
    require(children[i].is(Form::variable), "a parameter must be a type variable", head.span);
    bound.push_back(children[i].head().identity);
  }
  std::ranges::sort(bound);
  require(std::ranges::adjacent_find(bound) == bound.end(), "a parameter is listed twice",
          head.span);
  for (std::size_t i = 0; i < head.constraint_count; ++i) {
    require(children[first_constraint + i].is(Form::relation), "a constraint must be a relation",
            head.span);
  }
  require(head.form != Form::data || children.front().is(Form::global),
          "a declaration's header must be a global name", head.span);
}

/// The hash leaves out which variable, hole or size variable stands at a place.
void Type::Node::summarise() {
  has_hole = head.form == Form::hole;
  mix(hash, static_cast<std::size_t>(head.form) + 1);
  mix(hash, static_cast<std::size_t>(head.dtype));
  if (head.identity == 0) mix(hash, std::hash<std::string>{}(head.name));
  for (const Dim& dim : dims) {
    require(!dim.is_constant() || dim.value >= 0, "a size is negative", head.span);
    mix(hash, dim.is_constant() ? dim.value : -1);
    has_any |= dim.form == Dim::Form::any;
    has_open_size |= !dim.is_constant();
  }
  for (const Type& child : children) {
    const Node& part = *child.node_;
    depth = std::max(depth, part.depth + 1);
    mix(hash, part.hash);
    has_hole |= part.has_hole;
    has_any |= part.has_any;
    has_open_size |= part.has_open_size;
  }
  if (depth > max_depth) throw TypeError(too_deep(head.span));
}

void Type::Node::find_free_variables() {
  if (head.form == Form::variable) free_variables.push_back(head.identity);
  for (const Type& child : children)
    std::ranges::copy(child.free_variables(), std::back_inserter(free_variables));
  std::ranges::sort(free_variables);
  free_variables.erase(std::unique(free_variables.begin(), free_variables.end()),
                       free_variables.end());
  for (std::size_t i = 0; i < head.parameter_count; ++i)
    std::erase(free_variables, children[first_parameter() + i].head().identity);
}

Type::Type(Head head, Types children, Dims dims) {
  auto node = std::make_shared<Node>(Node{std::move(head), std::move(children), std::move(dims)});
  node->check_children();
  node->summarise();
  node->find_free_variables();
  node_ = std::move(node);
}

const Head& Type::head() const { return node_->head; }
const Dims& Type::dims() const { return node_->dims; }
const Types& Type::children() const { return node_->children; }
const std::vector<std::uint64_t>& Type::free_variables() const { return node_->free_variables; }
bool Type::has_hole() const { return node_->has_hole; }
bool Type::has_any() const { return node_->has_any; }
bool Type::has_open_size() const { return node_->has_open_size; }
std::size_t Type::hash() const { return node_->hash; }

std::span<const Type> Type::parameters() const {
  return std::span(children()).subspan(node_->first_parameter(), head().parameter_count);
}

bool Type::is_parameter(std::size_t child) const {
  return child >= node_->first_parameter() &&
         child - node_->first_parameter() < head().parameter_count;
}

std::span<const Type> Type::constraints() const {
  return std::span(children()).subspan(head().parameter_count, head().constraint_count);
}

std::span<const Type> Type::arguments() const {
  const std::size_t first = head().parameter_count + head().constraint_count;
  return std::span(children()).subspan(first, children().size() - first - 1);
}

Type Type::at(Span span) const {
  Head placed = head();
  placed.span = std::move(span);
  return Type(std::move(placed), children(), dims());
}

Type variable(std::string name, Kind kind) {
  return Type({Form::variable, std::move(name), kind, new_identity()});
}

Type hole(std::string name, Kind kind) {
  return Type({Form::hole, std::move(name), kind, new_identity()});
}
Type global(std::string name, Kind kind) { return Type({Form::global, std::move(name), kind}); }
Type tensor(DType dtype, Dims dims) {
  return Type({.form = Form::tensor, .dtype = dtype}, {}, std::move(dims));
}
Type prim(DType dtype) { return Type({.form = Form::prim, .dtype = dtype}); }
Type ref(Type content) { return Type({Form::ref}, {std::move(content)}); }
Type tuple(Types fields) { return Type({Form::tuple}, std::move(fields)); }

Type pointer(Type element, std::string scope) {
  return Type({Form::pointer, scope.empty() ? "global" : std::move(scope)}, {std::move(element)});
}

Type function(const Types& arguments, Type result, Types parameters, const Types& constraints) {
  Head head{.form = Form::function,
            .parameter_count = parameters.size(),
            .constraint_count = constraints.size()};
  Types children = std::move(parameters);
  append(children, constraints);
  append(children, arguments);
  children.push_back(std::move(result));
  return Type(std::move(head), std::move(children));
}

Type call(Type head, const Types& arguments) {
  Types children{std::move(head)};
  append(children, arguments);
  return Type({Form::call}, std::move(children));
}

Type relation(std::string rule, Types arguments, Attributes attributes) {
  Head head{.form = Form::relation,
            .name = std::move(rule),
            .input_count = std::max<std::size_t>(arguments.size(), 1) - 1,
            .attributes = std::move(attributes)};
  return Type(std::move(head), std::move(arguments));
}

Type data(const Type& header, const Types& parameters,
          const std::vector<Constructor>& constructors) {
  Head head{.form = Form::data, .parameter_count = parameters.size()};
  Types children{header};
  append(children, parameters);
  for (const auto& [name, inputs] : constructors) {
    head.constructors.emplace_back(name, inputs.size());
    children.push_back(header);
    append(children, inputs);
  }
  return Type(std::move(head), std::move(children));
}

bool same_head(const Type& a, const Type& b) {
  const Head& x = a.head();
  const Head& y = b.head();
  const auto kind_of = [](const Type& parameter) { return parameter.head().kind; };
  return x.form == y.form && (x.identity != 0 || x.name == y.name) && x.kind == y.kind &&
         x.dtype == y.dtype && x.constraint_count == y.constraint_count &&
         x.input_count == y.input_count && x.attributes == y.attributes &&
         x.constructors == y.constructors && a.children().size() == b.children().size() &&
         a.dims().size() == b.dims().size() &&
         std::ranges::equal(a.parameters(), b.parameters(), {}, kind_of, kind_of);
}

}  // namespace assay::engine::types

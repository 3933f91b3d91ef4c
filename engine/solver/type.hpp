#pragma once

// The twelve forms of a type. docs/types.md is the manual.

#include <map>
#include <memory>
#include <span>

#include "assay/core/dtype.hpp"
#include "assay/engine/solver/dim.hpp"

namespace assay::engine::types {

/// A deeper type is refused with the code `limit`, so no walk over a type can exhaust the stack.
inline constexpr int max_depth = 1000;

enum class Form : std::uint8_t {
  variable,
  global,
  hole,
  tensor,
  prim,
  pointer,
  ref,
  tuple,
  function,
  call,
  relation,
  data,
};
inline constexpr std::size_t form_count = 12;

enum class Kind : std::uint8_t {
  type,
  shape_variable,
  base_type,
  constraint,
  data_handle,
  data_definition,
};

using Attributes = std::map<std::string, std::string>;

/// What a node holds beside its children and dims. A form leaves the fields that it lacks empty.
struct Head {
  Form form = Form::tuple;
  /// A display name, a global name, a pointer's scope or a relation's rule.
  std::string name;
  Kind kind = Kind::type;
  /// Of a variable or a hole.
  std::uint64_t identity = 0;
  DType dtype = DType::f32;
  std::size_t parameter_count = 0;
  std::size_t constraint_count = 0;
  /// Of a relation.
  std::size_t input_count = 0;
  Attributes attributes;
  /// Each constructor's name, and how many inputs it has.
  std::vector<std::pair<std::string, std::size_t>> constructors;
  Span span;
};

class Type;
using Types = std::vector<Type>;

/// An immutable node, shared by its copies. The default is the absent type.
class Type {
 public:
  Type() = default;
  /// Throws TypeError if a child has the wrong form for its place, or the type is too deep.
  explicit Type(Head head, Types children = {}, Dims dims = {});

  explicit operator bool() const { return node_ != nullptr; }
  bool is_same_object(const Type& other) const { return node_ == other.node_; }
  const void* address() const { return node_.get(); }

  const Head& head() const;
  Form form() const { return head().form; }
  bool is(Form wanted) const { return form() == wanted; }
  const std::string& name() const { return head().name; }
  DType dtype() const { return head().dtype; }
  const Span& span() const { return head().span; }
  const Dims& dims() const;

  /// In visiting order. A function has its parameters, constraints, arguments and result. A
  /// declaration has its header and parameters, then each constructor's owner and inputs.
  const Types& children() const;
  /// The children that a function or a declaration binds in the others.
  std::span<const Type> parameters() const;
  bool is_parameter(std::size_t child) const;
  /// Of a function.
  std::span<const Type> constraints() const;
  std::span<const Type> arguments() const;
  const Type& result() const { return children().back(); }

  /// The identities of the free type variables, in order.
  const std::vector<std::uint64_t>& free_variables() const;
  bool has_hole() const;
  bool has_any() const;
  /// Whether it has a size that is not a constant.
  bool has_open_size() const;
  /// Equal for alpha-equal types.
  std::size_t hash() const;

  Type at(Span span) const;

 private:
  struct Node;
  std::shared_ptr<const Node> node_;
};

struct Constructor {
  std::string name;
  Types inputs;
};

/// Each call gives a new identity, whatever the name.
Type variable(std::string name, Kind kind = Kind::type);
Type hole(std::string name = "", Kind kind = Kind::type);

Type global(std::string name, Kind kind = Kind::data_handle);
Type tensor(DType dtype, Dims dims);
Type prim(DType dtype);
Type pointer(Type element, std::string scope = "");
Type ref(Type content);
Type tuple(Types fields);
Type function(const Types& arguments, Type result, Types parameters = {},
              const Types& constraints = {});
Type call(Type head, const Types& arguments);
/// All arguments but the last are inputs.
Type relation(std::string rule, Types arguments, Attributes attributes = {});
Type data(const Type& header, const Types& parameters,
          const std::vector<Constructor>& constructors);

/// Whether two nodes agree in all but their children, their dims and which variable they are.
bool same_head(const Type& a, const Type& b);

}  // namespace assay::engine::types

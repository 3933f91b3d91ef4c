// What the user asked to have checked.
#pragma once

#include <algorithm>

#include "assay/checking/precisions.hpp"
#include "assay/checking/trial.hpp"
#include "assay/properties/generate/random.hpp"

namespace assay::checking {

using properties::Random;

/// One array among the arguments, or in a module's state.
struct Argument {
  enum class Role {
    given,
    parameter,
    buffer,
    lone,  // the state of a module whose counterpart shows none
  };
  std::string name;
  /// All that it goes by: the kernel's name for it, the reference's, and its place.
  Names aliases;
  Array values;
  /// As it was made. They are empty if it is dense.
  Shape strides;
  Role role = Role::given;
  bool requires_grad = false;
  /// Whether the kernel and the reference both have None as its default.
  bool is_optional = false;
  /// Of integers: the plain integers among the call's other arguments.
  Shape companions;

  /// These follow from the options.
  bool is_kept = false, may_be_written = false, has_derivative = false;
  Domain domain;
  /// The name under which that was declared.
  std::string domain_root;
  LayoutRule layouts;

  bool is_given() const { return role == Role::given; }
  bool can_vary() const { return values.type->is_inexact() && !is_kept && values.count() > 0; }
  bool takes_non_finite() const {
    return can_vary() && domain.kind == Domain::Kind::any && values.type->parts() == 1 &&
           values.type->bytes > 1;
  }
};

/// What the maker's values of one integer argument have in common.
struct IntegerRule {
  enum class Kind {
    elements,  // any may stand in another's place
    rows,      // whole rows may, and none holds a number twice
    offsets,   // of segments, from 0 to the length of an axis
    lengths,   // of such segments
  };
  Kind kind = Kind::elements;
  bool is_sorted = false, repeats = false;
  std::optional<std::int64_t> padding;
  /// All are multiples of it.
  std::int64_t step = 0;
};

struct Options {
  std::vector<AllowedSizes> sizes;
  Names modes{"vjp"}, wrt, mutates, keep;
  /// The arguments that get no derivative unless `wrt` names them.
  Names fixed;
  /// Of the outputs, in place of the reference's. One stands for all that are inexact.
  Names dtypes;
  std::string precision;
  bool strict = false;
  std::uint64_t seed = 0;
  /// The allowances that are not in force.
  std::set<std::string> withdrawn;
  /// The domains and the layouts. Of those that name an argument, the last holds.
  Terms contract;
  /// "repeat" and "batch".
  Names bitwise;

  void declare(const Term& term);
  /// All that is declared with this option.
  Terms declared(const std::string& option) const;
  bool asks_for(std::string_view bits) const { return std::ranges::count(bitwise, bits) > 0; }
};

struct Facts {
  std::string name, version;
  /// Differs between kernels and references that have one name.
  std::string identity;
  bool has_strides = true, has_derivatives = true, compiles_each_shape = false;
  /// The kernel has a backward function of the user's, and the reference may borrow it.
  bool has_own_backward = false, borrows_backward = false;
  /// The least share of a number by which it can be nudged.
  double finest_nudge = 1e-10;
  /// The maker's default sizes.
  Sizes defaults;
  Names notes;
  /// Whether the kernel can get tensors in memory that is only reserved, and has `no_grad`.
  bool reserves_memory = false, has_no_grad = false;
  /// Whether outputs can go unused, and whether the kernel may hold a copy of the parameters.
  bool has_unused_outputs = false, holds_own_parameters = false;
  /// Whether both are modules, and whether both have submodules, or refer to a module that has.
  bool are_modules = false, has_layers = false;
  /// Whether it is one layer of a model.
  bool is_layer = false;
  /// The dtype that the kernel was seen to autocast to. The reference then runs under that too.
  const Encoding* autocast = nullptr;
};

class PythonProcess;

struct Problem {
  std::shared_ptr<SharedMemory> memory = std::make_shared<SharedMemory>();
  std::shared_ptr<Callee> kernel, reference;
  /// Null unless the kernel is Python's.
  std::shared_ptr<PythonProcess> python;
  /// Gives the arguments, without the state. Throws Undecided.
  std::function<std::vector<Argument>(const Sizes&, std::uint64_t seed, Slot)> maker;
  /// Applies the function that was declared as the domain of a name. Throws std::runtime_error.
  std::function<Array(const std::string& root, const Array&)> confine;
  /// Of a layer: the cotangent that an output really got, if it got one. It is null if all are
  /// drawn.
  std::function<std::optional<Array>(std::size_t output, std::uint64_t seed)> cotangent;
  /// Whether the maker gives the same values whatever the seed.
  bool is_example = false;
  Options options;
  Facts facts;
  /// The arguments at the usual sizes, and then the state.
  std::vector<Argument> plain;
  /// The names of those that the reference was seen to write.
  std::set<std::string> written;
  /// What the maker and the reference were seen to allow.
  std::map<std::string, IntegerRule> integers;
  Names maskable;
  Places differentiable_outputs;

  /// The maker's defaults, or else middling sizes that differ.
  Sizes usual_sizes() const;
  /// With the state, and with what the options say of each. Throws Undecided.
  std::vector<Argument> arguments(const Sizes& sizes, std::uint64_t seed, Slot slot) const;
  void apply_options(std::vector<Argument>& arguments) const;
  /// Throws std::runtime_error if an option names no argument.
  void require_known_names() const;
  bool may_write_cotangents() const;
  LayoutRule cotangent_layouts() const;
  /// Without the values and the layouts that the options keep out.
  Trial permitted(Trial trial) const;

  /// The name of the first inexact argument's dtype.
  std::string dtype() const;
  /// Of the coarsest dtype or precision in use.
  double roundoff() const;
  /// For a pass, a wrong scale of this size must show.
  double required_sensitivity() const;
  /// Stands for the kernel, the reference, the arguments' types and the options, the sizes aside.
  std::string fingerprint() const;
};

/// While it lives, the problem's options have these terms too.
class Assumption {
 public:
  Assumption(Problem& problem, const Terms& terms);
  Assumption(const Assumption&) = delete;
  Assumption& operator=(const Assumption&) = delete;
  ~Assumption();

 private:
  Problem& problem_;
  std::optional<Options> declared_;
};

/// What one name draws does not change when another's draws are shrunk.
Random random_for(std::uint64_t seed, std::string_view name);

/// Whether the path is the root, or lies under it as "a[0]" and "a.b" do under "a".
bool lies_under(std::string_view path, std::string_view root);

}  // namespace assay::checking

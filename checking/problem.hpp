// What the user asked to have checked.
#pragma once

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

  /// These follow from the options.
  bool is_kept = false, may_be_written = false, has_derivative = false;

  bool is_given() const { return role == Role::given; }
  bool can_vary() const { return values.type->is_inexact() && !is_kept && values.count() > 0; }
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
};

class PythonProcess;

struct Problem {
  std::shared_ptr<SharedMemory> memory = std::make_shared<SharedMemory>();
  std::shared_ptr<Callee> kernel, reference;
  /// Null unless the kernel is Python's.
  std::shared_ptr<PythonProcess> python;
  /// Gives the arguments, without the state. Throws Undecided.
  std::function<std::vector<Argument>(const Sizes&, std::uint64_t seed, Slot)> maker;
  /// Whether the maker gives the same values whatever the seed.
  bool is_example = false;
  Options options;
  Facts facts;
  /// The arguments at the usual sizes, and then the state.
  std::vector<Argument> plain;
  /// The names of those that the reference was seen to write.
  std::set<std::string> written;

  /// The maker's defaults, or else middling sizes that differ.
  Sizes usual_sizes() const;
  /// With the state, and with what the options say of each. Throws Undecided.
  std::vector<Argument> arguments(const Sizes& sizes, std::uint64_t seed, Slot slot) const;
  void apply_options(std::vector<Argument>& arguments) const;
  /// Throws std::runtime_error if an option names no argument.
  void require_known_names() const;
  bool may_write_cotangents() const;

  /// The name of the first inexact argument's dtype.
  std::string dtype() const;
  /// Of the coarsest dtype or precision in use.
  double roundoff() const;
  /// Stands for the kernel, the reference, the arguments' types and the options, the sizes aside.
  std::string fingerprint() const;
};

/// What one name draws does not change when another's draws are shrunk.
Random random_for(std::uint64_t seed, std::string_view name);

/// Whether the path is the root, or lies under it as "a[0]" and "a.b" do under "a".
bool lies_under(std::string_view path, std::string_view root);

}  // namespace assay::checking

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/core/argument.hpp"

namespace assay {

/// What a parameter takes, and so which alternative its Argument holds.
enum class Takes {
  tensor,    // Name
  mask,      // Name of a boolean tensor
  operand,   // Name or Number
  tensors,   // List of Name; one name may be written bare
  number,    // Number
  integer,   // Number holding an integer
  dim,       // the same, counting axes
  integers,  // List of integers; one may be written bare
  dims,      // the same, counting axes
  lengths,   // one integer, or a List of them, which mean different things
  flag,      // Number holding a bool
  dtype,     // DType
  choice,    // std::string, one of `choices`
  index,     // List of integers, Slice, Ellipsis, None, bools, Name, and nested lists of numbers
  text,      // any std::string
};

/// What an argument is to its operator.
enum class Role {
  value,    // computed with
  index,    // positions; a target of classes is a value where it holds probabilities
  mask,     // which elements count; attention adds one that holds floats
  weight,   // a layer's own, which may be f32 beside a 16-bit input where the operator says so
  written,  // the operator may update it in place
};

struct Parameter {
  std::string_view name;
  Takes takes;
  /// The default. A parameter accepts None exactly when None is its default.
  std::optional<Argument> fallback;
  /// The words that a choice takes, or that another parameter takes in place of its numbers.
  std::vector<std::string_view> choices;
  Role role = Role::value;
  /// ATen's name for it, where that differs.
  std::string_view aten_name;

  /// Whether a tensor of this dtype only picks elements here, and is not computed with.
  bool selects(DType dtype) const {
    return (role == Role::index || role == Role::mask) && !is_inexact(dtype);
  }
  bool accepts_none() const { return fallback && fallback->is<None>(); }
};

/// Where an operator's first tensor gives ordinary results. The generator favours it.
enum class Domain { everywhere, positive, above_minus_one, above_one, within_one, zero_to_one };

enum class Family {
  unary,
  logic,
  bits,
  casts,
  binary,
  ternary,
  reductions,
  scans,
  shape,
  indexing,
  creation,
  products,
  activations,
  normalisation,
  layers,
  losses,
  linear_algebra,
  sampling,
  transforms,
  narrow,
};

/// Which part of its arguments one element of an operator's result reads.
enum class Locality {
  /// Any part, unless the operator is elementwise.
  none,
  /// What lies along `dim`.
  along_dim,
  /// A row of one factor and a column of the other. An addend, if there is one, comes first.
  product,
  /// A row of the input, and a row of each weight.
  linear,
  /// A window of one sample.
  convolution,
  /// One sample.
  transposed_convolution,
  /// One query, and the keys and values of its head.
  attention,
  /// One column of the table.
  lookup,
  /// The last axes, as many as `normalized_shape` has.
  last_axes,
  /// One entry of the first axis.
  sample,
  /// One element and its channel's statistics, unless it is training.
  channel,
  /// One channel of one sample.
  plane,
  /// The last axes, as many as `pooled_axes` says.
  pooling,
};

struct OperatorTraits {
  /// Each element of the result comes from the elements that broadcasting lines up with it.
  bool elementwise = false;
  /// Libraries may give a result that shares the storage of the first tensor.
  bool view = false;
  /// It combines the elements along an axis, so long axes matter.
  bool accumulates = false;
  /// It takes exponentials of scores, among which models hide some behind a very negative number.
  bool takes_masked_scores = false;
  /// Its weights may be f32 beside a 16-bit input.
  bool takes_wide_weights = false;
  /// The flag under which it updates the parameters whose role is `written`.
  std::string_view writes_if;
  /// It has a form that writes into its first tensor, and one that writes into `out=`.
  bool has_in_place = false;
  bool has_out = false;
  /// The size of its result turns on the values of its operands.
  bool sizes_by_value = false;
  Locality locality = Locality::none;
  int pooled_axes = 0;
};

/// How PyTorch spells an operator.
struct Spelling {
  /// `syntax` is for subscripts, which have no function, and `none` for what PyTorch lacks.
  enum class Home { torch, functional, linalg, method, fft, syntax, none };
  Home home = Home::torch;
  /// ATen's function, where the home and the name do not give it.
  std::string_view aten;
  /// The parameters in ATen's order, where that differs.
  std::vector<std::string_view> aten_order;
  /// Whether Python takes a number for an operand, and not only a tensor.
  bool takes_numbers = true;
  /// Python makes it of other calls, so no single function of ATen is the same.
  bool is_composite = false;
};

/// An operator's name and parameters, in PyTorch's order and with its defaults.
struct Signature {
  std::string_view name;
  std::vector<Parameter> parameters;
  Domain domain = Domain::everywhere;
  Family family = Family::unary;
  OperatorTraits traits;
  Spelling spelling;

  /// "torch.nn.functional.gelu". It is empty where there is no such function.
  std::string python_name() const;
  /// Whether it takes the 8-bit floats. Most of these only cast or move elements.
  bool takes_storage_dtypes() const {
    return family == Family::shape || name == "to" || name == "scaled_mm";
  }
  /// "linalg_det"
  std::string aten_name() const;
  std::optional<std::size_t> position_of(std::string_view parameter) const;
};

/// Every operator, family by family. The derivative steps are not among them.
std::span<const Signature> operators();

/// clone, as_strided, copy_ and fill_, which mean something only where tensors can be written.
/// They are not among `operators()`.
std::span<const Signature> memory_operators();

/// vjp(y, x, g) and jvp(y, x, t), which give one result for each x and each y respectively.
/// All three parameters are lists of names.
const Signature& vjp_signature();
const Signature& jvp_signature();

/// An operator or a derivative step, or null.
const Signature* find_signature(std::string_view name);

/// "sum(input, dim=None, keepdim=false, dtype=None)"
std::string signature_text(const Signature& signature);

}  // namespace assay

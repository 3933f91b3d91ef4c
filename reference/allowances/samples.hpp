// Where a right kernel may round otherwise than its reference. The judge of kernels knows each
// entry by its name.
#pragma once

#include <span>
#include <string_view>

namespace assay::reference {

struct SampleAllowance {
  std::string_view name;
  std::string_view applies_to;
  std::string_view allows;
  /// u is the unit roundoff.
  std::string_view derivation;
  /// A right kernel that fails without this entry, in mutants/kernels/variants.py.
  std::string_view variant;
  /// Added to the variant's answer, this is caught, and half of it is not. It goes to the element
  /// that fails without the entry, or is a share of all elements if they fail together.
  double fault;
  /// The trial: its mode, the kind of values that x has, and the precision that is declared.
  std::string_view mode = "value", values = {}, precision = {};
  /// The entry that it widens, if the judge knows both by that one's name.
  std::string_view widens = {};
};

std::span<const SampleAllowance> sample_allowances();

}  // namespace assay::reference

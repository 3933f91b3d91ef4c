// What a right implementation may do besides rounding each primitive of a formula once.
#pragma once

#include <bitset>
#include <span>
#include <string_view>

#include "assay/core/conventions.hpp"

namespace assay::reference {

enum class Allowance {
  any_order,
  library_functions,
  reciprocal_division,
  regrouped_complex,
  wider_operand,
  limit_or_nan,
  divides_first,
  folded_mean,
  scaled_factors,
  rounded_weights,
  three_real_convolutions,
  either_end,
  stepped_points,
  elimination,
  backward_in_16_bits,
  distributed_terms,
  rounded_output,
  product_by_division,
  dropped_deviations,
  partials_by_inverse,
  butterflies,
  orthogonal_steps,
  reflected_gamma,
  mixed_rows,
  wide_triangle,
  stored_or_kept,
  skipped_cast,
  unsigned_zero,
  hidden_nan,
  folded_norm,
  declared_tf32,
  declared_16_bits,
  declared_codes,
  equal_codes,
};

struct AllowanceEntry {
  Allowance allowance;
  std::string_view name;
  std::string_view operators;
  std::string_view allows;
  /// u is the unit roundoff.
  std::string_view derivation;
  /// A right implementation that fails on `witness` without this entry: a mutant, or "engine".
  std::string_view variant;
  /// A case file.
  std::string_view witness;
  /// Added to the variant's answer, this is caught, and half of it is not.
  double fault;
  /// What the variant declares, for an entry that only such back ends get.
  Conventions (*declared)() = nullptr;
  /// Steps that follow the witness. The variant gives their last result in place of its own.
  std::string_view rewrite = {};
};

std::span<const AllowanceEntry> allowance_table();

/// The entries that are in force.
class Allowances {
 public:
  Allowances() = default;
  explicit Allowances(const Conventions& conventions);

  bool has(Allowance allowance) const { return !withdrawn_[static_cast<std::size_t>(allowance)]; }

 private:
  std::bitset<64> withdrawn_;
};

}  // namespace assay::reference

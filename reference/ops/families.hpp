#pragma once

#include <vector>

#include "assay/reference/ops/call.hpp"

namespace assay::reference {

std::vector<Definition> unary_operators();
std::vector<Definition> logic_operators();
std::vector<Definition> cast_operators();
std::vector<Definition> copy_operators();
std::vector<Definition> binary_operators();
std::vector<Definition> division_operators();
std::vector<Definition> ternary_operators();
std::vector<Definition> reduction_operators();
std::vector<Definition> scan_operators();
std::vector<Definition> order_operators();
std::vector<Definition> view_operators();
std::vector<Definition> rearranging_operators();
std::vector<Definition> padding_operators();
std::vector<Definition> subscript_operators();
std::vector<Definition> scatter_operators();
std::vector<Definition> creation_operators();
std::vector<Definition> product_operators();
std::vector<Definition> activation_operators();
std::vector<Definition> normalisation_operators();
std::vector<Definition> layer_operators();
std::vector<Definition> window_operators();
std::vector<Definition> attention_operators();
std::vector<Definition> loss_operators();
std::vector<Definition> linear_algebra_operators();
std::vector<Definition> placing_operators();
std::vector<Definition> einsum_operators();
std::vector<Definition> sampling_operators();
std::vector<Definition> fourier_operators();
std::vector<Definition> factorisation_operators();
std::vector<Definition> narrow_operators();

/// (Σ|x|ᵖ)^(1/p), with its limits at 0 and at the infinities.
Scalar p_norm(const Array& like, Scalars group, const Real& order);

/// The formula of an operator, or null.
const Formula* find_formula(std::string_view name);

}  // namespace assay::reference

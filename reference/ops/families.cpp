#include "assay/reference/ops/families.hpp"

#include <unordered_map>

namespace assay::reference {

const Formula* find_formula(std::string_view name) {
  static const auto formulas = [] {
    std::unordered_map<std::string_view, Formula> all;
    for (const auto family :
         {unary_operators,     logic_operators,          cast_operators,
          binary_operators,    division_operators,       ternary_operators,
          reduction_operators, scan_operators,           order_operators,
          view_operators,      rearranging_operators,    padding_operators,
          subscript_operators, scatter_operators,        creation_operators,
          product_operators,   activation_operators,     normalisation_operators,
          layer_operators,     window_operators,         attention_operators,
          loss_operators,      linear_algebra_operators, copy_operators,
          placing_operators,   einsum_operators,         sampling_operators,
          fourier_operators,   factorisation_operators,  narrow_operators}) {
      for (Definition& definition : family())
        all.emplace(definition.name, std::move(definition.formula));
    }
    return all;
  }();
  const auto found = formulas.find(name);
  return found == formulas.end() ? nullptr : &found->second;
}

}  // namespace assay::reference

#include "assay/engine/program/tables.hpp"

#include <array>

namespace assay::engine {
namespace {

constexpr std::array families{
    unary_table,    logic_table,          bits_table,        scans_table,         casts_table,
    binary_table,   ternary_table,        reductions_table,  shape_table,         indexing_table,
    creation_table, products_table,       activations_table, normalisation_table, layers_table,
    losses_table,   linear_algebra_table, sampling_table,    transforms_table,    narrow_table,
};

std::unordered_map<std::string_view, Binding> all_bindings() {
  std::unordered_map<std::string_view, Binding> all;
  for (const auto table : families) {
    for (const Binding& binding : table()) all.emplace(binding.name, binding);
  }
  return all;
}

}  // namespace

const Binding* find_binding(std::string_view name) {
  static const auto all = all_bindings();
  const auto found = all.find(name);
  return found == all.end() ? nullptr : &found->second;
}

}  // namespace assay::engine

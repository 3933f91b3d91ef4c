#pragma once

#include "assay/engine/typecheck/inference.hpp"

namespace assay::engine::types {

/// Most operators give one tensor.
struct Results : std::vector<Shaped> {
  Results(DType dtype, Dims dims) { push_back({dtype, std::move(dims)}); }
  Results(Shaped only) { push_back(std::move(only)); }
  Results(std::vector<Shaped> several) : std::vector<Shaped>(std::move(several)) {}
};

using TypeRule = std::function<Results(Inference&)>;

/// A rule, and the operators that have it.
struct TypeRow {
  std::initializer_list<std::string_view> operators;
  TypeRule rule;
};

using TypeRules = std::unordered_map<std::string_view, TypeRule>;
void add_rows(TypeRules& rules, std::initializer_list<TypeRow> rows);

void add_elementwise_rules(TypeRules& rules);
void add_reduction_rules(TypeRules& rules);
void add_view_rules(TypeRules& rules);
void add_assembling_rules(TypeRules& rules);
void add_gather_rules(TypeRules& rules);
void add_subscript_rules(TypeRules& rules);
void add_product_rules(TypeRules& rules);
void add_layer_rules(TypeRules& rules);
void add_loss_rules(TypeRules& rules);
void add_linear_algebra_rules(TypeRules& rules);
void add_sampling_rules(TypeRules& rules);
void add_transform_rules(TypeRules& rules);

/// The rule of an operator or of a derivative step, or null.
const TypeRule* find_type_rule(std::string_view op);

Dim sliced_size(Inference& in, const Dim& size, const Slice& slice);

/// An integer index must lie in [-size, size).
void check_position(Inference& in, const Dim& size, std::int64_t position);

}  // namespace assay::engine::types

#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

/// Each direction has the type of its start, and each result that of an end.
TypeRule derivative(const char* starts, const char* directions, const char* ends) {
  return [=](Inference& in) -> Results {
    const std::vector<Shaped> from = in.operands(starts);
    const std::vector<Shaped> along = in.operands(directions);
    require(from.size() == along.size(), "it needs one direction for each tensor");
    for (std::size_t i = 0; i < from.size(); ++i) {
      require_dtype(from[i].dtype, Dtypes::inexact);
      require_same_dtype(from[i], along[i]);
      in.same_shape(from[i], along[i]);
    }
    for (const Shaped& end : in.operands(ends)) require_dtype(end.dtype, Dtypes::inexact);
    return in.operands(ends);
  };
}

}  // namespace

void add_rows(TypeRules& rules, std::initializer_list<TypeRow> rows) {
  for (const auto& [operators, rule] : rows) {
    for (const std::string_view op : operators) rules.emplace(op, rule);
  }
}

const TypeRule* find_type_rule(std::string_view op) {
  static const TypeRules rules = [] {
    TypeRules all{{"vjp", derivative("y", "g", "x")}, {"jvp", derivative("x", "t", "y")}};
    for (const auto add :
         {add_elementwise_rules, add_reduction_rules, add_view_rules, add_assembling_rules,
          add_gather_rules, add_subscript_rules, add_product_rules, add_layer_rules, add_loss_rules,
          add_linear_algebra_rules, add_sampling_rules, add_transform_rules})
      add(all);
    return all;
  }();
  const auto found = rules.find(op);
  return found == rules.end() ? nullptr : &found->second;
}

void check_position(Inference& in, const Dim& size, std::int64_t position) {
  in.check(
      {size}, [position](Sizes n) { return position >= -n[0] && position < n[0]; },
      "the index " + std::to_string(position) + " is out of range");
}

}  // namespace assay::engine::types

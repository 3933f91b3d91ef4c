#include "assay/properties/generate/recipes.hpp"

#include <unordered_map>

namespace assay::properties {

bool try_step(Draft& draft, const Signature& op) {
  static const auto recipes = [] {
    std::unordered_map<std::string_view, void (*)(Sketch&)> all;
    for (const auto family :
         {elementwise_recipes, reduction_recipes, shape_recipes, indexing_recipes, creation_recipes,
          product_recipes, layer_recipes, matrix_recipes}) {
      for (const auto& [name, prepare] : family()) all.emplace(name, prepare);
    }
    return all;
  }();
  if (draft.is_closed()) return false;
  Sketch sketch(draft, op);
  if (const auto recipe = recipes.find(op.name); recipe != recipes.end()) recipe->second(sketch);
  Step step = sketch.finish();
  return draft.append(std::move(step), sketch.results);
}

}  // namespace assay::properties

#include "assay/properties/generate/recipes.hpp"

#include <unordered_map>

#include "assay/core/storages.hpp"

namespace assay::properties {

namespace {

/// It has stale contents. Now and then it is a tensor that the program has already.
std::string draw_out(Draft& draft, const Value& like) {
  std::vector<Value> earlier = draft.candidates();
  std::erase_if(earlier,
                [&](const Value& x) { return x.dtype != like.dtype || x.shape != like.shape; });
  if (!earlier.empty() && draft.random.chance(0.25)) return draft.random.pick(earlier).name;
  return draft.fresh(like.dtype, like.shape).name;
}

}  // namespace

Proposal propose_step(Draft& draft, const Signature& op) {
  static const auto recipes = [] {
    std::unordered_map<std::string_view, void (*)(Sketch&)> all;
    for (const auto family :
         {elementwise_recipes, reduction_recipes, shape_recipes, indexing_recipes, creation_recipes,
          product_recipes, layer_recipes, matrix_recipes, window_recipes, sampling_recipes,
          narrow_recipes, memory_recipes}) {
      for (const auto& [name, prepare] : family()) all.emplace(name, prepare);
    }
    return all;
  }();
  Sketch sketch(draft, op);
  if (const auto recipe = recipes.find(op.name); recipe != recipes.end()) recipe->second(sketch);
  Step step = sketch.finish();
  draft.focus.reset();
  step.is_in_place = uses_memory(step) && op.traits.has_in_place;
  return {std::move(step), sketch.results};
}

bool try_step(Draft& draft, const Signature& op, Form form) {
  if (draft.is_closed()) return false;
  auto [step, results] = propose_step(draft, op);
  if (form == Form::out) {
    if (const std::optional<Value> like = draft.result_of(step)) step.out = draw_out(draft, *like);
  }
  step.is_in_place |= form == Form::in_place && step.arguments.front().is<Name>();
  return draft.append(std::move(step), results);
}

}  // namespace assay::properties

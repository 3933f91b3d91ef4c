#pragma once

#include <string_view>

#include "assay/properties/generate/sketch.hpp"

namespace assay::properties {

/// Sets the arguments of one operator that its signature alone cannot make fit.
struct Recipe {
  std::string_view op;
  void (*prepare)(Sketch&);
};

std::vector<Recipe> elementwise_recipes();
std::vector<Recipe> reduction_recipes();
std::vector<Recipe> shape_recipes();
std::vector<Recipe> indexing_recipes();
std::vector<Recipe> creation_recipes();
std::vector<Recipe> product_recipes();
std::vector<Recipe> layer_recipes();
std::vector<Recipe> matrix_recipes();
std::vector<Recipe> window_recipes();
std::vector<Recipe> sampling_recipes();
std::vector<Recipe> narrow_recipes();
std::vector<Recipe> memory_recipes();

/// Where a step puts its result.
enum class Form { plain, in_place, out };

/// A step that is drawn and not yet appended. Its new inputs are in the draft.
struct Proposal {
  Step step;
  std::size_t results;
};

Proposal propose_step(Draft& draft, const Signature& op);

/// Draws one step and appends it if it is valid.
bool try_step(Draft& draft, const Signature& op, Form form = Form::plain);

}  // namespace assay::properties

#pragma once

#include <cstdint>

#include "assay/core/signature.hpp"
#include "assay/properties/generate/random.hpp"

namespace assay::properties {

enum class Scale {
  tiny,      // every size at most 4
  vector,    // one axis with a vector body and a scalar tail
  block,     // two such axes, which reach blocked kernels
  row,       // a last axis of 512 or more, as a model has
  lengthy,   // one axis past 256 or 2048, where 16-bit sums stall
  threaded,  // enough elements to start threads
  model      // a real model's rows, or over 32,768 of them, or a million elements
};

/// What anybody would try first. Each is certain to be among the values.
enum class Obvious { none, nan, infinity, minus_infinity, zeros, ties, above_exp, below_exp };
inline constexpr int obvious_kinds = 7;

/// The features that one case may use. A case with few features pushes each of them further than a
/// case with all would.
struct Swarm {
  Scale scale = Scale::tiny;
  bool empty_axes = false;
  /// Short axes all have this size, so that a mix-up of axes gives no error of shape. 0 is any.
  std::int64_t common_size = 0;
  bool layouts = false;
  /// Tensors have two axes or more, and their layouts differ only in the order of those.
  bool permutations = false;
  /// Only cotangents and tangents get the layouts.
  bool dense_operands = false;
  bool broadcasting = false;
  bool mixed_dtypes = false;
  bool extreme_arguments = false;
  /// A square window is written [2, 2], and not [2].
  bool spells_every_axis = false;

  bool small_integers = false;
  bool spread_exponents = false;
  bool large_offset = false;
  bool near_limits = false;
  bool zeros = false;
  bool ties = false;
  bool non_finite = false;
  bool subnormals = false;
  /// Some scores are hidden behind a very negative number.
  bool masks = false;
  /// Some values are so small that their squares underflow.
  bool tiny_terms = false;
  /// Values and directions are positive, so that long sums do not cancel.
  bool one_sign = false;
  /// The first axis of the first tensor is empty.
  bool empty_batch = false;
  Obvious obvious = Obvious::none;
  /// Whether only the first tensor gets it. Some operators say nothing of weights that are NaN.
  bool is_obvious_once = false;

  /// For a case that opens with such an operator.
  static Swarm draw(Random& random, const OperatorTraits& first);
};

}  // namespace assay::properties

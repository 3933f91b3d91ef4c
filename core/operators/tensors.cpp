// The signatures of arithmetic, reductions, data movement and products.

#include "assay/core/operators/parameters.hpp"

namespace assay::signatures {

void unary(Signatures& all) {
  add(all, {"abs", "neg",  "sign",    "reciprocal", "square", "exp",  "exp2",  "expm1",
            "sin", "cos",  "tan",     "atan",       "sinh",   "cosh", "tanh",  "asinh",
            "erf", "erfc", "sigmoid", "sinc",       "floor",  "ceil", "trunc", "frac"},
      {input()});
  add(all, {"sqrt", "rsqrt", "log", "log2", "log10"}, {input()}, {Domain::positive});
  add(all, {"log1p"}, {input()}, {Domain::above_minus_one});
  add(all, {"asin", "acos", "atanh"}, {input()}, {Domain::within_one});
  add(all, {"acosh"}, {input()}, {Domain::above_one});
  add(all, {"logit"}, {input(), optional(number("eps"))}, {Domain::zero_to_one});
  add(all, {"round"}, {input(), preset(integer("decimals"), 0)});
  add(all, {"lgamma", "digamma", "i0"}, {input()});
  add(all, {"erfinv"}, {input()}, {Domain::within_one});
}

void logic(Signatures& all) {
  add(all, {"isnan", "isinf", "isfinite"}, {input()});
  add(all, {"logical_not"}, {input()}).with_both();
  add(all, {"eq", "ne", "lt", "le", "gt", "ge"}, {input(), other()}).with_both();
  add(all, {"logical_and", "logical_or", "logical_xor"}, {input(), other()}, tensors_only())
      .with_both();
}

void bits(Signatures& all) {
  add(all, {"bitwise_not"}, {input()});
  add(all,
      {"bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift"},
      {input(), other()});
}

void casts(Signatures& all) {
  add(all, {"real", "imag", "conj"}, {input()}, view());
  add(all, {"angle"}, {input()}).with_out();
  add(all, {"complex"}, {tensor("real"), tensor("imag")}).with_out();
  add(all, {"to"}, {input(), {"dtype", Takes::dtype}}, method());
}

void binary(Signatures& all) {
  add(all, {"add", "sub"}, {input(), other(), alpha()}).with_both();
  add(all, {"div"}, {input(), other(), optional(choice("rounding_mode", {"trunc", "floor"}))})
      .with_both();
  add(all, {"mul", "floor_divide", "remainder", "fmod"}, {input(), other()}).with_both();
  add(all, {"atan2", "hypot"}, {input(), other()}, tensors_only()).with_both();
  add(all, {"maximum", "minimum", "fmax", "fmin", "logaddexp"}, {input(), other()}, tensors_only())
      .with_out();
  add(all, {"xlogy", "copysign"}, {input(), other()}).with_both();
  add(all, {"ldexp"}, {input(), other()}, tensors_only()).with_both();
  add(all, {"pow"}, {operand("input"), operand("exponent")}, {Domain::positive}).with_both();
}

void ternary(Signatures& all) {
  add(all, {"where"}, {mask("condition"), operand("input"), other()}).with_out();
  add(all, {"clamp"}, {input(), optional(operand("min")), optional(operand("max"))}).with_both();
  add(all, {"lerp"}, {input(), tensor("end"), operand("weight")}).with_both();
  add(all, {"addcmul"}, {input(), tensor("tensor1"), tensor("tensor2"), preset(number("value"), 1)})
      .with_both();
  add(all, {"masked_fill"}, {input(), mask("mask"), operand("value")}).with_in_place();
}

void reductions(Signatures& all) {
  add(all, {"sum", "mean", "nansum", "nanmean"}, {input(), optional(dims()), keepdim(), dtype()})
      .with_out();
  add(all, {"prod"}, {input(), optional(dim()), keepdim(), dtype()}).with_out();
  add(all, {"amax", "amin", "any", "all"}, {input(), optional(dims()), keepdim()}).with_out();
  add(all, {"max", "min", "argmax", "argmin", "median"}, {input(), optional(dim()), keepdim()})
      .with_out();
  add(all, {"var", "std"}, {input(), optional(dims()), preset(number("correction"), 1), keepdim()})
      .with_out();
  add(all, {"vector_norm"},
      {in_aten("self", tensor("x")), preset(number("ord"), 2), optional(dims()), keepdim(),
       dtype()},
      linalg())
      .with_out();
  add(all, {"logsumexp"}, {input(), dims(), keepdim()}, {.traits = {.takes_masked_scores = true}})
      .with_out();
}

void scans(Signatures& all) {
  add(all, {"cumsum", "cumprod"}, {input(), dim(), dtype()}, reading(Locality::along_dim))
      .with_both();
  add(all, {"cummax"}, {input(), dim()}, reading(Locality::along_dim)).with_out();
  add(all, {"logcumsumexp"}, {input(), dim()},
      reading(Locality::along_dim, {.traits = {.takes_masked_scores = true}}))
      .with_out();
  add(all, {"sort", "argsort"},
      {input(), preset(dim(), -1), flag("descending", false), flag("stable", false)},
      reading(Locality::along_dim))
      .with_out();
  add(all, {"topk"},
      {input(), integer("k"), preset(dim(), -1), flag("largest", true), flag("sorted", true)},
      reading(Locality::along_dim))
      .with_out();
  add(all, {"searchsorted"},
      {tensor("sorted_sequence"), in_aten("self", operand("values")), flag("out_int32", false),
       flag("right", false), optional(choice("side", {"left", "right"})),
       optional(as(Role::index, tensor("sorter")))})
      .with_out();
}

void shape(Signatures& all) {
  const Facts viewing_method{.traits = {.view = true}, .spelling = {Home::method}};
  add(all, {"reshape"}, {input(), integers("shape")}, view());
  add(all, {"permute"}, {input(), dims("dims")}, view());
  add(all, {"flip"}, {input(), dims("dims")});
  add(all, {"transpose"}, {input(), dim("dim0"), dim("dim1")}, view());
  add(all, {"squeeze"}, {input(), optional(dims())}, view());
  add(all, {"unsqueeze"}, {input(), dim()}, view());
  add(all, {"expand"}, {input(), integers("size")}, viewing_method);
  add(all, {"flatten"}, {input(), preset(dim("start_dim"), 0), preset(dim("end_dim"), -1)}, view());
  add(all, {"narrow"}, {input(), dim(), as(Role::index, integer("start")), integer("length")},
      view());
  add(all, {"select"}, {input(), dim(), as(Role::index, integer("index"))}, view());
  add(all, {"diagonal"},
      {input(), preset(integer("offset"), 0), preset(dim("dim1"), 0), preset(dim("dim2"), 1)},
      view());
  add(all, {"unfold"}, {input(), dim("dimension"), integer("size"), integer("step")},
      viewing_method);
  add(all, {"roll"}, {input(), integers("shifts"), optional(dims("dims"))});
  add(all, {"repeat"}, {input(), integers("repeats")}, method());
  add(all, {"cat", "stack"}, {{"tensors", Takes::tensors}, preset(dim(), 0)}).with_out();
  add(all, {"split"},
      {in_aten("self", tensor("tensor")),
       {"split_size_or_sections", Takes::lengths},
       preset(dim(), 0)},
      view());
  add(all, {"pad"},
      {input(), integers("pad"),
       first_by_default(choice("mode", {"constant", "reflect", "replicate", "circular"})),
       optional(number("value"))},
      functional());
  add(all, {"tril", "triu"}, {input(), preset(integer("diagonal"), 0)}).with_both();
  add(all, {"contiguous"}, {input()}, viewing_method);
  add(all, {"pixel_shuffle"}, {input(), integer("upscale_factor")});
}

void indexing(Signatures& all) {
  const Parameter index = as(Role::index, tensor("index")),
                  items = as(Role::index, {"index", Takes::index});
  add(all, {"subscript"}, {input(), items},
      {.traits = {.view = true}, .spelling = {Home::syntax, "index"}});
  add(all, {"assign"}, {input(), items, operand("value")},
      {.spelling = {Home::syntax, "index_put"}})
      .with_in_place();
  const Facts adding{.traits = {.accumulates = true}};
  add(all, {"index_select", "gather"}, {input(), dim(), index}).with_out();
  add(all, {"scatter"}, {input(), dim(), index, operand("src")}).with_both();
  add(all, {"scatter_add"}, {input(), dim(), index, tensor("src")}, adding).with_both();
  add(all, {"scatter_reduce"},
      {input(), dim(), index, tensor("src"),
       choice("reduce", {"sum", "prod", "mean", "amax", "amin"}), flag("include_self", true)},
      adding)
      .with_both();
  add(all, {"index_add"}, {input(), dim(), index, tensor("source"), alpha()}, adding).with_both();
  add(all, {"index_fill"}, {input(), dim(), index, operand("value")}).with_in_place();
  add(all, {"index_put"},
      {input(), as(Role::index, {"indices", Takes::tensors}), tensor("values"),
       flag("accumulate", false)},
      adding)
      .with_in_place();
  add(all, {"slice_scatter"},
      {input(), tensor("src"), preset(dim(), 0), optional(integer("start")),
       optional(integer("end")), preset(integer("step"), 1)})
      .with_out();
  add(all, {"select_scatter"}, {input(), tensor("src"), dim(), as(Role::index, integer("index"))});
  add(all, {"diagonal_scatter"},
      {input(), tensor("src"), preset(integer("offset"), 0), preset(dim("dim1"), 0),
       preset(dim("dim2"), 1)});
  add(all, {"masked_scatter"}, {input(), mask("mask"), tensor("source")}).with_in_place();
  add(all, {"index_copy"}, {input(), dim(), index, tensor("source")}).with_both();
  add(all, {"take_along_dim"}, {input(), as(Role::index, tensor("indices")), optional(dim())})
      .with_out();
  constexpr OperatorTraits counting{.sizes_by_value = true};
  add(all, {"repeat_interleave"}, {input(), as(Role::index, operand("repeats")), optional(dim())},
      {.traits = counting});
  add(all, {"nonzero"}, {input()}, {.traits = counting}).with_out();
  add(all, {"one_hot"}, {as(Role::index, input()), preset(integer("num_classes"), -1)},
      {.traits = counting, .spelling = {Home::functional}});
}

void creation(Signatures& all) {
  add(all, {"full"}, {integers("size"), number("fill_value"), dtype()});
  // Without `end`, the one number is the end.
  add(all, {"arange"},
      {preset(number("start"), 0), optional(number("end")), preset(number("step"), 1), dtype()});
  add(all, {"linspace"}, {number("start"), number("end"), integer("steps"), dtype()});
  add(all, {"eye"}, {integer("n"), optional(integer("m")), dtype()});
}

void products(Signatures& all) {
  add(all, {"matmul"}, {input(), tensor("other")}, reading(Locality::product)).with_out();
  add(all, {"dot"}, {input(), tensor("tensor")}).with_out();
  add(all, {"outer"}, {input(), tensor("vec2")}).with_out();
  add(all, {"addmm"}, {input(), tensor("mat1"), tensor("mat2"), beta(), alpha()},
      reading(Locality::product))
      .with_both();
  add(all, {"addmv"}, {input(), tensor("mat"), tensor("vec"), beta(), alpha()}).with_both();
  add(all, {"baddbmm"}, {input(), tensor("batch1"), tensor("batch2"), beta(), alpha()},
      reading(Locality::product))
      .with_both();
  add(all, {"trace"}, {input()});
  add(all, {"bmm"}, {input(), tensor("mat2")}, reading(Locality::product)).with_out();
  add(all, {"einsum"},
      {{"equation", Takes::text}, in_aten("tensors", {"operands", Takes::tensors})});
}

}  // namespace assay::signatures

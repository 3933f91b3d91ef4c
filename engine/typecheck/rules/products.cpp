#include <algorithm>

#include <map>
#include "assay/core/blocks.hpp"
#include "assay/core/equation.hpp"
#include "assay/engine/tensor/promotion.hpp"
#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

Shaped batch_of(const Shaped& x) {
  return {x.dtype, {x.dims.begin(), x.dims.end() - std::min<std::int64_t>(x.rank(), 2)}};
}

/// A vector is a row on the left and a column on the right, and that axis is dropped.
Shaped product_of(Inference& in, const Shaped& a, const Shaped& b) {
  require_rank(a, 1);
  require_rank(b, 1);
  require_same_dtype(a, b);
  require_dtype(a.dtype, Dtypes::numeric);
  in.equal(a, a.rank() - 1, b, std::max<std::int64_t>(b.rank() - 2, 0));
  Shaped c{a.dtype, in.broadcast({batch_of(a), batch_of(b)})};
  if (a.rank() > 1) c.dims.push_back(a.dims[a.rank() - 2]);
  if (b.rank() > 1) c.dims.push_back(b.dims.back());
  return c;
}

Shaped of_rank(const Inference& in, std::size_t parameter, std::int64_t rank) {
  Shaped x = in.of(in.step.arguments[parameter]);
  require_rank(x, rank, rank);
  return x;
}

Results matmul(Inference& in) { return product_of(in, in.first(), in.operand("other")); }
Results dot(Inference& in) { return product_of(in, of_rank(in, 0, 1), of_rank(in, 1, 1)); }

Results outer(Inference& in) {
  const Shaped a = of_rank(in, 0, 1);
  const Shaped b = of_rank(in, 1, 1);
  return {promote(a.dtype, b.dtype), {a.dims.front(), b.dims.front()}};
}

/// The batches of these do not broadcast.
TypeRule added_product(std::int64_t left_rank, std::int64_t right_rank) {
  return [=](Inference& in) -> Results {
    const Shaped a = of_rank(in, 1, left_rank);
    Shaped b = of_rank(in, 2, right_rank);
    if (left_rank == 3) {
      in.equal(a, 0, b, 0);
      b.dims.front() = a.dims.front();
    }
    const Shaped c = product_of(in, a, b);
    require_same_dtype(in.first(), c);
    in.broadcast_to(in.first(), c);
    return c;
  };
}

Results trace(Inference& in) {
  require_dtype(of_rank(in, 0, 2).dtype, Dtypes::numeric);
  return {as_total(in.first().dtype), {}};
}

Results bmm(Inference& in) {
  const Shaped a = of_rank(in, 0, 3), b = of_rank(in, 1, 3);
  in.equal(a, 0, b, 0);
  return product_of(in, a, b);
}

Results einsum(Inference& in) {
  const std::vector<Shaped> operands = in.operands("operands");
  Shape ranks;
  for (const Shaped& x : operands) {
    require_same_dtype(operands.front(), x);
    ranks.push_back(x.rank());
  }
  Equation equation;
  try {
    equation = parse_equation(in.step.argument("equation").as<std::string>(), ranks);
  } catch (const BadEquation& bad) {
    require(false, bad.what());
  }
  std::map<int, Dim> sizes;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    std::map<int, Dim> own;
    for (std::int64_t axis = 0; axis < operands[i].rank(); ++axis) {
      const Dim& size = operands[i].dims[axis];
      in.equal(own.emplace(equation.operands[i][axis], size).first->second, size);
      Dim& joint = sizes.emplace(equation.operands[i][axis], size).first->second;
      joint = in.broadcast({{DType::i64, {joint}}, {DType::i64, {size}}}).front();
    }
  }
  Shaped y{operands.front().dtype};
  for (const int label : equation.result) y.dims.push_back(sizes.at(label));
  return y;
}

Results scaled_mm(Inference& in) {
  const Shaped y =
      product_of(in, {DType::f32, of_rank(in, 0, 2).dims}, {DType::f32, of_rank(in, 1, 2).dims});
  for (const char* scale : {"scale_a", "scale_b"}) in.broadcast_to(in.operand(scale), y);
  return {in.step.argument("out_dtype").as<DType>(), y.dims};
}

/// The codes and the scales of a tensor of these sizes.
std::vector<Shaped> blocks_for(Inference& in, const Shaped& x) {
  const BlockFacts& facts =
      facts_of(block_format_named(in.step.argument("format").as<std::string>()));
  require_rank(x, 1);
  Shaped scales{facts.scales, x.dims};
  scales.dims.back() =
      in.divided(x.dims.back(), block_length, "the last axis is no multiple of 32");
  return {{facts.codes, x.dims}, scales};
}

Results quantize(Inference& in) {
  require_same_dtype(in.first(), {DType::f32});
  return blocks_for(in, in.first());
}

Shaped dequantized(Inference& in) {
  const std::vector<Shaped> wanted = blocks_for(in, in.operand("codes"));
  require_same_dtype(in.operand("codes"), wanted[0]);
  require_same_dtype(in.operand("scales"), wanted[1]);
  in.same_shape(in.operand("scales"), wanted[1]);
  return {DType::f32, wanted[0].dims};
}

Results quantized_linear(Inference& in) {
  const Shaped weight = dequantized(in);
  require_rank(weight, 2, 2);
  return product_of(in, in.first(), {weight.dtype, {weight.dims[1], weight.dims[0]}});
}

}  // namespace

void add_product_rules(TypeRules& rules) {
  rules.insert({{"matmul", matmul},
                {"dot", dot},
                {"bmm", bmm},
                {"einsum", einsum},
                {"scaled_mm", scaled_mm},
                {"quantize", quantize},
                {"dequantize", dequantized},
                {"quantized_linear", quantized_linear},
                {"outer", outer},
                {"addmm", added_product(2, 2)},
                {"addmv", added_product(2, 1)},
                {"baddbmm", added_product(3, 3)},
                {"trace", trace}});
}

}  // namespace assay::engine::types

#include <algorithm>
#include <map>

#include "assay/core/equation.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"

namespace assay::reference {
namespace {

using ByLabel = std::map<int, std::int64_t>;

Equation equation_of(const Call& call, const std::vector<Array>& operands) {
  Shape ranks;
  for (const Array& x : operands) ranks.push_back(x.rank());
  try {
    return parse_equation(call.choice("equation"), ranks);
  } catch (const BadEquation& bad) {
    throw Invalid("einsum.equation", bad.what());
  }
}

/// Between operands a size of 1 broadcasts. Within one, a label takes the diagonal of equal axes.
ByLabel sizes_by_label(const Equation& equation, const std::vector<Array>& operands) {
  ByLabel sizes;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    ByLabel own;
    for (std::int64_t axis = 0; axis < operands[i].rank(); ++axis) {
      const int label = equation.operands[i][axis];
      const std::int64_t size = operands[i].shape[axis];
      std::int64_t& joint = sizes.emplace(label, size).first->second;
      if (joint == 1) joint = size;
      require(own.emplace(label, size).first->second == size && (size == 1 || size == joint),
              "einsum.size", "the sizes of one label differ, at axis {} of {}", axis,
              operands[i].type());
    }
  }
  return sizes;
}

/// The sum, over the labels that the result lacks, of the product of the operands.
Array summed_products(const Equation& equation, const std::vector<Array>& operands) {
  const Array& like = operands.front();
  ByLabel sizes = sizes_by_label(equation, operands), place;
  Shape shape, summed;
  for (const int label : equation.result) shape.push_back(sizes.extract(label).mapped());
  for (const auto& [label, size] : sizes) summed.push_back(size);
  return tabulate(like, shape, [&](const Index& outer) {
    for (std::size_t axis = 0; axis < outer.size(); ++axis)
      place[equation.result[axis]] = outer[axis];
    Line terms;
    for_each_index(summed, [&](const Index& inner) {
      auto next = inner.begin();
      for (const auto& [label, size] : sizes) place[label] = *next++;
      Line factors;
      for (std::size_t i = 0; i < operands.size(); ++i) {
        Index at;
        for (const int label : equation.operands[i])
          at.push_back(place[label] % operands[i].shape[at.size()]);
        factors.push_back(operands[i](at));
      }
      terms.push_back(factors.size() == 1   ? factors[0]
                      : factors.size() == 2 ? factors[0] * factors[1]
                                            : product(like, factors));
    });
    return summed.empty() ? terms.front() : total(like, terms);
  });
}

/// The same as libraries work it out: two operands at a time, from the left, each first summed over
/// the labels that nothing else needs.
Array pair_by_pair(const Equation& equation, const std::vector<Array>& operands) {
  Equation left = equation;
  std::vector<Array> arrays = operands;
  const auto contract = [&](std::ptrdiff_t first, std::ptrdiff_t count) {
    Equation part{{left.operands.begin() + first, left.operands.begin() + first + count}};
    const std::vector<Array> taken(arrays.begin() + first, arrays.begin() + first + count);
    left.operands.erase(left.operands.begin() + first, left.operands.begin() + first + count);
    arrays.erase(arrays.begin() + first, arrays.begin() + first + count);
    const ByLabel others = sizes_by_label(left, arrays);
    for (const auto& [label, size] : sizes_by_label(part, taken)) {
      if (std::ranges::count(left.result, label) > 0 ||
          (others.contains(label) && others.at(label) != 1))
        part.result.push_back(label);
    }
    left.operands.insert(left.operands.begin() + first, part.result);
    arrays.insert(arrays.begin() + first, summed_products(part, taken));
  };
  for (contract(0, 1); arrays.size() > 1; contract(0, 2)) contract(1, 1);
  return summed_products(left, arrays);
}

Array einsum(const Call& call) {
  const std::vector<Array> operands = call.arrays("operands");
  const Equation equation = equation_of(call, operands);
  for (const Array& x : operands) {
    if (x.dtype != operands.front().dtype || total_dtype(x.dtype) != x.dtype ||
        x.dtype == DType::c32)
      throw NotModelled("operands whose dtype turns on the order of the contraction");
    // (a + b)·inf and a·inf + b·inf differ.
    if (operands.size() > 1) specify_only_if_finite(x);
  }
  sizes_by_label(equation, operands);
  // The order changes no allowance, only what `fragile` explains.
  const Assumptions& assumed = call.tape.assumptions();
  call.tape.note_another_order();
  const bool regroups =
      assumed.rounds_every_primitive ||
      (assumed.range_fault != RangeFault::none && assumed.range_fault != RangeFault::overflows);
  Array plain = summed_products(equation, operands);
  if (!regroups) return plain;
  const Width wanted = assumed.range_fault == RangeFault::overflows_up ? unbounded : -unbounded;
  return zip({pair_by_pair(equation, operands), plain}, plain.dtype, [&](Scalars y) {
    const auto overflows = [](Scalar x) { return x.node().overflow != Overflow::none; };
    return overflows(y[1]) && (!overflows(y[0]) || y[1].centre() == wanted) ? y[1] : y[0];
  });
}

}  // namespace

std::vector<Definition> einsum_operators() { return {{"einsum", einsum}}; }

}  // namespace assay::reference

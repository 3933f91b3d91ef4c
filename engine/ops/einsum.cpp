#include <algorithm>
#include <map>

#include "assay/core/equation.hpp"
#include "assay/engine/ops/arguments.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/products.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/shape.hpp"

namespace assay::engine {
namespace {

using Labels = Equation::Labels;

/// A tensor with a label for each axis.
struct Labelled {
  Tensor x;
  Labels labels;

  std::int64_t axis_for(int label) const {
    return std::ranges::find(labels, label) - labels.begin();
  }
  bool has(int label) const { return axis_for(label) < std::ssize(labels); }

  /// With the axes in this order, and a new one of size 1 for each label that it lacks.
  Tensor arranged(const Labels& order) const {
    Labelled wider = *this;
    Shape axes;
    for (const int label : order) {
      if (!wider.has(label)) wider = {unsqueeze(wider.x, -1), wider.with(label)};
      axes.push_back(wider.axis_for(label));
    }
    return permute(wider.x, axes);
  }
  Labels with(int label) const {
    Labels more = labels;
    more.push_back(label);
    return more;
  }
};

Labelled without_repeats(const Call& call, Labelled t) {
  for (std::int64_t axis = 0; axis < std::ssize(t.labels); ++axis) {
    const int label = t.labels[axis];
    const std::int64_t first = t.axis_for(label);
    if (first == axis) continue;
    call.require(t.x.shape()[first] == t.x.shape()[axis], "the sizes of one label differ");
    t.labels.erase(t.labels.begin() + axis);
    t.labels.erase(t.labels.begin() + first);
    return without_repeats(call, {diagonal(t.x, 0, first, axis), t.with(label)});
  }
  return t;
}

/// One batched matrix product, which sums over the labels that are not `needed`.
Labelled contracted(const Call& call, const Labelled& a, const Labelled& b, const Labels& needed) {
  enum Part { batch, rows, inner, columns };
  std::array<Labels, 4> parts;
  std::array<Shape, 4> sizes;
  Labels all = a.labels;
  std::ranges::copy_if(b.labels, std::back_inserter(all), [&](int label) { return !a.has(label); });
  for (const int label : all) {
    const Part part = std::ranges::count(needed, label) == 0 ? inner
                      : !b.has(label)                        ? rows
                      : a.has(label)                         ? batch
                                                             : columns;
    const auto size_in = [&](const Labelled& t) {
      return t.has(label) ? t.x.shape()[t.axis_for(label)] : 1;
    };
    call.require(size_in(a) == size_in(b) || size_in(a) == 1 || size_in(b) == 1,
                 "the sizes of one label differ");
    parts[part].push_back(label);
    sizes[part].push_back(size_in(a) == 1 ? size_in(b) : size_in(a));
  }
  const auto joined = [](const auto& lists, Part second, Part third) {
    auto list = lists[batch];
    for (const Part part : {second, third})
      list.insert(list.end(), lists[part].begin(), lists[part].end());
    return list;
  };
  const auto matrices = [&](const Labelled& t, Part down, Part across) {
    return reshape(
        expand(t.arranged(joined(parts, down, across)), joined(sizes, down, across)),
        {element_count(sizes[batch]), element_count(sizes[down]), element_count(sizes[across])});
  };
  return {reshape(matmul(matrices(a, rows, inner), matrices(b, inner, columns)),
                  joined(sizes, rows, columns)),
          joined(parts, rows, columns)};
}

}  // namespace

Tensor einsum(std::string_view text, const std::vector<Tensor>& operands) {
  const Call call{"einsum", {operands.begin(), operands.end()}};
  Shape ranks;
  for (const Tensor& x : operands) {
    call.require(x.dtype() == operands.front().dtype(), "the dtypes differ");
    require_arithmetic(call, x.dtype());
    ranks.push_back(std::ssize(x.shape()));
  }
  Equation equation;
  try {
    equation = parse_equation(text, ranks);
  } catch (const BadEquation& bad) {
    call.refuse(bad.what());
  }
  const auto operand = [&](std::size_t i) {
    return without_repeats(call,
                           {is_inexact(operands[i].dtype()) ? widest(operands[i]) : operands[i],
                            equation.operands[i]});
  };
  Labelled y = operand(0);
  for (std::size_t i = 1; i < operands.size(); ++i) {
    Labels needed = equation.result;
    for (const Labels& later : std::span(equation.operands).subspan(i + 1))
      needed.insert(needed.end(), later.begin(), later.end());
    y = contracted(call, y, operand(i), needed);
  }
  for (const int label : Labels(y.labels)) {
    if (std::ranges::count(equation.result, label) > 0) continue;
    y.x = sum(y.x, {y.axis_for(label)});
    std::erase(y.labels, label);
  }
  return to(y.arranged(equation.result), operands.front().dtype());
}

}  // namespace assay::engine

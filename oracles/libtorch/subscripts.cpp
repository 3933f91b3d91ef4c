#include "assay/oracles/libtorch/subscripts.hpp"

#include <ATen/TensorIndexing.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/stack.h>

namespace assay::oracles::libtorch {
namespace {

using at::indexing::TensorIndex;

at::Tensor written_tensor(const Argument& argument) {
  if (argument.is<Number>()) {
    const at::Scalar number = to_scalar(argument.as<Number>());
    return at::scalar_tensor(number, number.type());
  }
  Tensors rows;
  for (const Argument& item : argument.as<Argument::List>()) rows.push_back(written_tensor(item));
  return rows.empty() ? at::empty({0}, at::kLong) : at::stack(rows);
}

TensorIndex index_item(const Argument& item, const Values& values) {
  if (item.is<None>()) return at::indexing::None;
  if (item.is<Ellipsis>()) return at::indexing::Ellipsis;
  if (item.is<Name>()) return values.at(item.as<Name>().text);
  if (item.is<Argument::List>()) return written_tensor(item);
  if (item.is_integer()) return item.as_integer();
  if (item.is<Number>()) return item.as_flag();
  // Python clamps bounds to what ATen's symbolic integers can hold.
  const auto bound = [](std::int64_t i) { return std::max(i, -(std::int64_t{1} << 62)); };
  const auto& [start, stop, step] = item.as<Slice>();
  return at::indexing::Slice(bound(start.value_or(0)), bound(stop.value_or(INT64_MAX)),
                             bound(step.value_or(1)));
}

std::vector<TensorIndex> index_items(const Argument& index, const Values& values) {
  std::vector<TensorIndex> items;
  for (const Argument& item : index.as<Argument::List>()) items.push_back(index_item(item, values));
  if (items.empty()) items.emplace_back(at::indexing::Ellipsis);
  return items;
}

}  // namespace

at::Tensor subscript(const at::Tensor& x, const Argument& index, const Values& values) {
  return x.index(index_items(index, values));
}

at::Tensor assign(const at::Tensor& x, const Argument& index, const Argument& value,
                  const Values& values) {
  at::Tensor target = x;
  if (value.is<Name>())
    return target.index_put_(index_items(index, values), values.at(value.as<Name>().text));
  return target.index_put_(index_items(index, values), to_scalar(value.as<Number>()));
}

}  // namespace assay::oracles::libtorch

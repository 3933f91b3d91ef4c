#include "assay/gradcheck/components.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace assay::gradcheck {
namespace {

template <class Float>
double load(const std::byte* element) {
  Float value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

Literal zeros(DType dtype, const Shape& shape) {
  return {dtype, shape, Layout::dense(shape),
          std::vector<std::byte>(element_count(shape) * byte_size(dtype))};
}

}  // namespace

std::size_t component_count(const Literal& tensor) {
  return tensor.size() * (is_complex(tensor.dtype) ? 2 : 1);
}

Vector components(const Literal& tensor) {
  if (!tensor.is_dense()) return components(tensor.dense());
  const DType part = part_dtype(tensor.dtype);
  Vector values(component_count(tensor));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::byte* element = &tensor.storage[i * byte_size(part)];
    values[i] = part == DType::f64   ? load<double>(element)
                : part == DType::f32 ? load<float>(element)
                                     : as_double(decode(part, element));
  }
  return values;
}

Vector components(const Tensors& tensors) {
  if (tensors.size() == 1) return components(tensors.front());
  Vector all;
  for (const Literal& tensor : tensors)
    std::ranges::copy(components(tensor), std::back_inserter(all));
  return all;
}

void set_component(Literal& tensor, std::size_t component, double value) {
  const DType part = part_dtype(tensor.dtype);
  std::byte* element = &tensor.storage[component * byte_size(part)];
  if (part == DType::f64) {
    std::memcpy(element, &value, sizeof value);
  } else if (part == DType::f32 && std::abs(value) <= std::numeric_limits<float>::max()) {
    const auto narrow = static_cast<float>(value);
    std::memcpy(element, &narrow, sizeof narrow);
  } else {
    encode(part, value, element);
  }
}

Tensors tensors_like(const Tensors& like, std::span<const double> values) {
  Tensors tensors;
  auto next = values.begin();
  for (const Literal& model : like) {
    Literal& tensor = tensors.emplace_back(zeros(model.dtype, model.shape));
    for (std::size_t i = 0, count = component_count(tensor); i < count; ++i)
      set_component(tensor, i, *next++);
  }
  return tensors;
}

std::string component_name(const Literal& tensor, std::size_t component) {
  const bool has_parts = is_complex(tensor.dtype);
  auto rest = static_cast<std::int64_t>(has_parts ? component / 2 : component);
  Shape index = tensor.shape;
  for (std::size_t axis = index.size(); axis-- > 0; rest /= tensor.shape[axis])
    index[axis] = rest % tensor.shape[axis];
  return (index.empty() ? "" : shape_text(index)) + (!has_parts           ? ""
                                                     : component % 2 == 0 ? ".real"
                                                                          : ".imag");
}

Literal strided(const Literal& tensor) {
  Layout layout;
  const auto long_axes =
      std::ranges::count_if(tensor.shape, [](std::int64_t size) { return size > 1; });
  std::int64_t stride = long_axes > 1 ? 1 : 2;
  for (const std::int64_t size : tensor.shape)
    layout.strides.push_back(std::exchange(stride, stride * std::max<std::int64_t>(size, 1)));
  return Literal::of(tensor.dtype, tensor.shape, tensor.values(), layout);
}

Literal widened(const Literal& tensor) {
  if (!is_inexact(tensor.dtype)) return tensor;
  return tensors_like({{is_complex(tensor.dtype) ? DType::c128 : DType::f64, tensor.shape}},
                      components(tensor))
      .front();
}

Leaves widened(Leaves leaves) {
  for (Leaf& leaf : leaves) leaf.value = widened(leaf.value);
  return leaves;
}

Tensors random_like(const Tensors& like, Random& random) {
  Vector values;
  for (const Literal& tensor : like) values.resize(values.size() + component_count(tensor));
  for (double& value : values) value = random.sign() * random.uniform(0.5, 2);
  return tensors_like(like, values);
}

double root_mean_square(std::span<const double> values) {
  long double squares = 0;
  for (const long double value : values) squares += std::isfinite(value) ? value * value : 0;
  return values.empty() ? 0 : static_cast<double>(std::sqrt(squares / values.size()));
}

std::vector<std::size_t> chosen_places(const Leaves& leaves) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (leaves[i].wrt) places.push_back(i);
  }
  return places;
}

std::vector<std::string> chosen_paths(const Leaves& leaves) {
  std::vector<std::string> paths;
  for (const std::size_t place : chosen_places(leaves)) paths.push_back(leaves[place].path);
  return paths;
}

Tensors chosen_tensors(const Leaves& leaves) {
  Tensors tensors;
  for (const std::size_t place : chosen_places(leaves)) tensors.push_back(leaves[place].value);
  return tensors;
}

}  // namespace assay::gradcheck

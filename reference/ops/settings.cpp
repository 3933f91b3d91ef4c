#include "assay/reference/ops/settings.hpp"

#include "assay/reference/ops/elementwise.hpp"

namespace assay::reference {

double number_of(const Call& call, std::string_view parameter) {
  const auto& number = call.step.argument(parameter).as<Number>();
  if (category(number) == Category::complex || category(number) == Category::boolean ||
      !std::isfinite(as_double(number)))
    throw NotModelled(fmt::format("a {} that is no finite real number", parameter));
  return as_double(number);
}

Scalar setting(const Call& call, std::string_view parameter, DType dtype) {
  number_of(call, parameter);
  return coefficient(call, parameter, dtype);
}

Array tensor_like(const Call& call, std::string_view parameter, const Array& like) {
  Array given = call.array(parameter);
  if (given.dtype != like.dtype) throw NotModelled(fmt::format("a {} of another dtype", parameter));
  return given;
}

Array weights_or(const Call& call, std::string_view parameter, const Array& like,
                 const Shape& shape, double absent) {
  if (!call.has(parameter))
    return tabulate(like, shape, [&](const Index&) { return like.constant(absent); });
  Array given = tensor_like(call, parameter, like);
  if (given.shape != shape &&
      (given.elements.size() == 1 || std::ssize(given.elements) == element_count(shape) ||
       given.rank() != std::ssize(shape) || given.elements.empty()))
    throw NotModelled(fmt::format("a {} that would have to be broadcast or reshaped", parameter));
  require(given.shape == shape, "weights.shape", "{} is {}, and must have the shape {}", parameter,
          given.type(), shape_text(shape));
  return given;
}

void specify_only_with_elements(const Array& x) {
  if (x.elements.empty()) throw NotModelled("this operator on an empty tensor");
}

void specify_only_with_samples(const Array& x, std::int64_t batch) {
  if (std::count(x.shape.begin() + std::clamp<std::int64_t>(batch, 0, x.rank()), x.shape.end(), 0) >
      0)
    throw NotModelled("this operator on an empty axis that is not the batch");
}

void specify_only_if_finite(const Array& x) {
  for (const Scalar each : x.elements) {
    // What a range fault made so was finite.
    if (each.node().overflow != Overflow::none) continue;
    if (!each.ball().is_finite() || each.ball().is_unknown())
      throw NotModelled("this operator on a value that is not finite");
  }
}

}  // namespace assay::reference

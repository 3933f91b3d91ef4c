#include "assay/engine/typecheck/inference.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/engine/solver/relations.hpp"
#include "assay/engine/tensor/promotion.hpp"

namespace assay::engine::types {

Wide product(Sizes sizes) {
  Wide all = 1;
  for (const std::int64_t size : sizes) all = std::min(all * size, Wide{INT64_MAX} + 1);
  return all;
}

Inference::Inference(const Step& step, std::span<const Type> operands, Reporter& reporter)
    : step(step), reporter_(reporter) {
  const Type* next = operands.data();
  for (std::string& name : step.operands()) named_.emplace(std::move(name), next++);
}

Shaped Inference::of(const Argument& argument) const {
  if (argument.is<Name>()) {
    const Type& type = *named_.at(argument.as<Name>().text);
    return {type.dtype(), type.dims()};
  }
  constexpr std::array exact{DType::boolean, DType::i64, DType::f64, DType::c128};
  return {exact[argument.as<Number>().index()], {}, argument.as<Number>()};
}

std::vector<Shaped> Inference::operands(std::string_view parameter) const {
  std::vector<Shaped> all;
  for (const Argument& item : step.argument(parameter).as<Argument::List>())
    all.push_back(of(item));
  return all;
}

Shape Inference::integers(std::string_view parameter) const {
  const Argument& given = step.argument(parameter);
  if (given.is<None>()) return {};
  return given.is_integer() ? Shape{given.as_integer()} : given.as_integers();
}

Dim Inference::size(std::int64_t constant) const {
  if (constant < 0) require(false, fmt::format("a size cannot be {}", constant));
  return Dim::constant(constant, reporter_.span());
}

Dim Inference::derived(const Dims& from, std::function<Wide(Sizes)> formula,
                       const std::string& message) {
  const auto value = [formula = std::move(formula), message](
                         const Dims& dims, const Span& span) -> std::optional<Dim> {
    const auto sizes = constants_of(dims);
    if (!sizes) return std::nullopt;
    const Wide size = formula(*sizes);
    if (size >= 0 && size <= INT64_MAX) return Dim::constant(static_cast<std::int64_t>(size), span);
    Reporter::fail({.code = Code::relation,
                    .message = size < 0 ? message : "a size overflows",
                    .sizes = dims});
  };
  if (const auto now = value(from, reporter_.span())) return *now;
  Dim result = new_size();
  reporter_.keep({tensor(DType::i64, from)}, [value, result](const Type& check, Reporter& later) {
    const auto now = value(check.children().front().dims(), later.span());
    if (now) later.assert_equal(*now, result);
    return now ? Progress::finished : Progress::waiting;
  });
  return result;
}

void Inference::equal(const Shaped& a, std::int64_t a_axis, const Shaped& b, std::int64_t b_axis) {
  try {
    reporter_.assert_equal(a.dims[a_axis], b.dims[b_axis]);
  } catch (const TypeError& error) {
    const Dims& sizes = error.diagnostic.sizes;
    const Clash clash{static_cast<std::size_t>(a_axis), static_cast<std::size_t>(b_axis), sizes[0],
                      sizes[1]};
    Reporter::fail({.code = Code::dim,
                    .message = error.what(),
                    .left = a.type(),
                    .right = b.type(),
                    .clashes = {clash}});
  }
}

void Inference::same_shape(const Shaped& a, const Shaped& b) {
  if (a.dims == b.dims) return;
  try {
    reporter_.assign(a.type(), tensor(a.dtype, b.dims));
  } catch (TypeError& error) {
    error.diagnostic.right = b.type();
    throw;
  }
}

Dims Inference::broadcast(const std::vector<Shaped>& operands) {
  Shaped joint = operands.front();
  for (const Shaped& next : std::span(operands).subspan(1)) {
    if (next.dims != joint.dims) joint.dims = broadcast_dims(joint.type(), next.type(), reporter_);
  }
  return joint.dims;
}

void Inference::broadcast_to(const Shaped& x, const Shaped& target) {
  const std::int64_t added = target.rank() - x.rank();
  if (added < 0)
    Reporter::fail(
        {Code::rank, "the first type has more axes than the second", {}, x.type(), target.type()});
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    const Dim& from = x.dims[axis];
    const Dim& to = target.dims[added + axis];
    if (from.is(1) || from == to) continue;
    if (from.is_constant() || to.is(1)) {
      equal(x, axis, target, added + axis);
    } else {
      check(
          {from, to}, [](Sizes n) { return n[0] == 1 || n[0] == n[1]; },
          "the first size must be 1 or the second");
    }
  }
}

void require(bool holds, std::string_view message, Code code) {
  if (!holds) Reporter::fail({code, std::string(message)});
}

void require_dtype(DType dtype, Dtypes allowed) {
  if ((static_cast<int>(allowed) >> static_cast<int>(category(dtype)) & 1) == 0)
    require(false, fmt::format("it is not defined for {}", name(dtype)), Code::dtype);
}

void require_same_dtype(const Shaped& a, const Shaped& b) {
  if (a.dtype == b.dtype) return;
  Reporter::fail({Code::dtype,
                  fmt::format("the dtypes {} and {} differ", name(a.dtype), name(b.dtype)),
                  {},
                  a.type(),
                  b.type()});
}

void require_rank(const Shaped& x, std::int64_t least, std::int64_t most) {
  if (x.rank() >= least && x.rank() <= most) return;
  const char* bound = least == most ? "" : x.rank() < least ? "at least " : "at most ";
  Reporter::fail(
      {Code::rank,
       fmt::format("it needs rank {}{}, not {}", bound, x.rank() < least ? least : most, x.rank()),
       {},
       x.type()});
}

DType common_dtype(const std::vector<Shaped>& operands) {
  std::vector<Promotable> seen;
  seen.reserve(operands.size());
  for (const Shaped& x : operands) seen.push_back({x.dtype, x.number.has_value(), x.rank() > 0});
  return common_type(seen);
}

std::int64_t axis_in(std::int64_t dim, std::int64_t rank) {
  const std::int64_t count = std::max<std::int64_t>(rank, 1);
  if (dim < -count || dim >= count)
    require(false, fmt::format("rank {} has no dim {}", rank, dim), Code::rank);
  return (dim + count) % count;
}

std::vector<bool> axes_in(const Shape& dims, std::int64_t rank) {
  std::vector<bool> named(std::max<std::int64_t>(rank, 1));
  for (const std::int64_t dim : dims) {
    require(!named[axis_in(dim, rank)], "a dim is given twice");
    named[axis_in(dim, rank)] = true;
  }
  return named;
}

Shaped with_an_axis(Shaped x) {
  if (x.rank() == 0) x.dims.push_back(Dim::constant(1));
  return x;
}

}  // namespace assay::engine::types

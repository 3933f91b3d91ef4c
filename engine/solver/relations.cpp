#include "assay/engine/solver/relations.hpp"

#include <algorithm>

namespace assay::engine::types {
namespace {

/// A list of sizes, as the type that carries it through the solver.
Type carrier(Dims dims) { return tensor(DType::i64, std::move(dims)); }

void require_arguments(const Type& relation, std::size_t count) {
  if (relation.children().size() == count) return;
  Reporter::fail({Code::relation,
                  relation.name() + " takes " + std::to_string(count) + " arguments",
                  {},
                  relation});
}

/// One axis of two tensors that are aligned at their last.
struct Axis {
  Axis(const Type& a, const Type& b, std::size_t from_end)
      : sizes{a.dims().size() - from_end, b.dims().size() - from_end, size_in(a, from_end),
              size_in(b, from_end)} {}

  static Dim size_in(const Type& tensor, std::size_t from_end) {
    const Dims& dims = tensor.dims();
    return from_end <= dims.size() ? dims[dims.size() - from_end] : Dim::constant(1);
  }

  bool is_settled() const {
    return sizes.left == sizes.right || sizes.left.is(1) || sizes.right.is(1);
  }
  bool clashes() const {
    return !is_settled() && sizes.left.is_constant() && sizes.right.is_constant();
  }

  /// A constant other than 1 is the result, if there is one at all.
  std::optional<Dim> result() const {
    if (is_settled()) return sizes.left.is(1) ? sizes.right : sizes.left;
    if (sizes.left.is_constant()) return sizes.left;
    return sizes.right.is_constant() ? std::optional(sizes.right) : std::nullopt;
  }

  Clash sizes;
};

[[noreturn]] void fail_to_broadcast(const Type& a, const Type& b, std::vector<Clash> clashes) {
  std::string message = "the sizes " + clashes.front().left.text() + " and " +
                        clashes.front().right.text() + " do not broadcast";
  Reporter::fail({.code = Code::broadcast,
                  .message = std::move(message),
                  .left = a,
                  .right = b,
                  .clashes = std::move(clashes)});
}

void keep_axis_check(const Type& a, const Type& b, std::size_t from_end, const Dim& result,
                     Reporter& reporter) {
  reporter.keep({a, b, carrier({result})}, [from_end](const Type& check, Reporter& later) {
    const Types& parts = check.children();
    const Axis axis(parts[0], parts[1], from_end);
    if (axis.clashes()) fail_to_broadcast(parts[0], parts[1], {axis.sizes});
    if (const auto size = axis.result()) later.assert_equal(*size, parts[2].dims().front());
    return axis.is_settled() ? Progress::finished : Progress::waiting;
  });
}

Progress broadcast_into(const Type& relation, Reporter& reporter, std::optional<DType> dtype) {
  require_arguments(relation, 3);
  const Type& a = relation.children()[0];
  const Type& b = relation.children()[1];
  const auto may_be_tensor = [](const Type& type) {
    return type.is(Form::tensor) || type.is(Form::hole);
  };
  if (!may_be_tensor(a) || !may_be_tensor(b))
    Reporter::fail({Code::relation, "only tensors broadcast", {}, a, b});
  if (a.is(Form::hole) || b.is(Form::hole)) return Progress::waiting;
  if (a.dtype() != b.dtype()) Reporter::fail({Code::dtype, "the dtypes differ", {}, a, b});
  Dims dims;
  for (std::size_t from_end = std::max(a.dims().size(), b.dims().size()); from_end > 0; --from_end)
    keep_axis_check(a, b, from_end, dims.emplace_back(reporter.new_size()), reporter);
  reporter.assign(relation.children()[2], tensor(dtype.value_or(a.dtype()), std::move(dims)));
  return Progress::finished;
}

}  // namespace

void Reporter::assert_equal(const Dim& left, const Dim& right) {
  if (left == right) return;
  try {
    assign(carrier({left}), carrier({right}));
  } catch (const TypeError& error) {
    const Clash& clash = error.diagnostic.clashes.at(0);
    fail({.code = Code::dim, .message = error.what(), .sizes = {clash.left, clash.right}});
  }
}

void Reporter::assert_that(const Dims& dims,
                           std::function<bool(std::span<const std::int64_t>)> holds,
                           std::string message) {
  Rule check = [holds = std::move(holds), message = std::move(message)](const Type& kept,
                                                                        Reporter&) {
    const Dims& now = kept.children().front().dims();
    const auto sizes = constants_of(now);
    if (sizes && !holds(*sizes)) fail({.code = Code::relation, .message = message, .sizes = now});
    return sizes ? Progress::finished : Progress::waiting;
  };
  if (check(relation("Check", {carrier(dims)}), *this) == Progress::waiting)
    keep({carrier(dims)}, std::move(check));
}

std::optional<std::vector<std::int64_t>> constants_of(const Dims& dims) {
  if (!std::ranges::all_of(dims, &Dim::is_constant)) return std::nullopt;
  std::vector<std::int64_t> sizes(dims.size());
  std::ranges::transform(dims, sizes.begin(), &Dim::value);
  return sizes;
}

Progress identity(const Type& relation, Reporter& reporter) {
  const Types& arguments = relation.children();
  for (std::size_t i = 1; i < arguments.size(); ++i)
    reporter.assign(arguments.front(), arguments[i]);
  return Progress::finished;
}

Progress when_known(const Type& relation, Reporter& reporter) {
  require_arguments(relation, 2);
  return relation.children().front().has_hole() ? Progress::waiting : identity(relation, reporter);
}

Progress broadcast(const Type& relation, Reporter& reporter) {
  return broadcast_into(relation, reporter, std::nullopt);
}

Progress broadcast_compare(const Type& relation, Reporter& reporter) {
  return broadcast_into(relation, reporter, DType::boolean);
}

Dims broadcast_dims(const Type& a, const Type& b, Reporter& reporter) {
  Dims dims;
  std::vector<Clash> clashes;
  for (std::size_t from_end = std::max(a.dims().size(), b.dims().size()); from_end > 0;
       --from_end) {
    const Axis axis(a, b, from_end);
    if (axis.clashes()) clashes.push_back(axis.sizes);
    const std::optional<Dim> known = axis.result();
    dims.push_back(known ? *known : reporter.new_size());
    if (!axis.is_settled()) keep_axis_check(a, b, from_end, dims.back(), reporter);
  }
  if (!clashes.empty()) fail_to_broadcast(a, b, std::move(clashes));
  return dims;
}

}  // namespace assay::engine::types

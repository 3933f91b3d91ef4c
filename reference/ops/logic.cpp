// Tests, comparisons, and operators on bits.

#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

Formula test(bool (*holds)(const Ball&)) {
  return [=](const Call& call) {
    require_dtype(call.input().dtype, Dtypes::any);
    return map(call.input(), DType::boolean, [&](Scalar x) {
      const Scalar answer = wrapped(call.tape, DType::boolean, holds(x.ball()) ? 1 : 0);
      return x.ball().is_unknown() || x.ball().may_be_zero() ? undetermined(answer) : answer;
    });
  };
}

Formula comparison(Dtypes allowed, bool (*holds)(const Ball&, const Ball&)) {
  return [=](const Call& call) {
    const std::vector<Array> pair = operand_pair(call);
    require_dtype(common_dtype(pair), allowed);
    Array answers = combine(pair, common_dtype(pair), [&](Scalar a, Scalar b) {
      const Scalar answer = wrapped(call.tape, DType::boolean, holds(a.ball(), b.ball()) ? 1 : 0);
      const bool close_call = !(a.ball().is_exact() && b.ball().is_exact()) && may_tie(a, b);
      return close_call || a.ball().may_be_zero() || b.ball().may_be_zero() ? undetermined(answer)
                                                                            : answer;
    });
    answers.dtype = DType::boolean;
    return answers;
  };
}

bool equal(const Ball& a, const Ball& b) {
  return a.centre == b.centre && a.im.approximate() == b.im.approximate();
}

bool is_infinite(const Ball& x) { return std::isinf(x.centre) || std::isinf(x.im.approximate()); }

template <class Operation>
Scalar bitwise(Scalar a, Scalar b) {
  return wrapped(a.tape(), a.dtype(), Operation{}(a.integer(), b.integer()));
}

Scalar bitwise_not(Scalar x) {
  return wrapped(x.tape(), x.dtype(), x.dtype() == DType::boolean ? x.integer() ^ 1 : ~x.integer());
}

/// A count outside [0, width) shifts every bit out, as PyTorch documents.
template <bool leftwards>
Scalar shift(Scalar x, Scalar by) {
  const std::int64_t count = by.integer();
  if (count < 0 || count >= 8 * byte_size(x.dtype()))
    return x.constant(!leftwards && x.centre() < 0 ? -1 : 0);
  return wrapped(
      x.tape(), x.dtype(),
      leftwards ? static_cast<std::uint64_t>(x.integer()) << count : x.integer() >> count);
}

}  // namespace

std::vector<Definition> logic_operators() {
  return {
      {"isnan", test([](const Ball& x) { return x.is_nan(); })},
      {"isinf", test(is_infinite)},
      {"isfinite", test([](const Ball& x) { return x.is_finite(); })},
      {"logical_not", test([](const Ball& x) { return x.is_zero(); })},
      {"eq", comparison(Dtypes::any, equal)},
      {"ne", comparison(Dtypes::any, [](const Ball& a, const Ball& b) { return !equal(a, b); })},
      {"lt", comparison(Dtypes::ordered,
                        [](const Ball& a, const Ball& b) { return a.centre < b.centre; })},
      {"le", comparison(Dtypes::ordered,
                        [](const Ball& a, const Ball& b) { return a.centre <= b.centre; })},
      {"gt", comparison(Dtypes::ordered,
                        [](const Ball& a, const Ball& b) { return a.centre > b.centre; })},
      {"ge", comparison(Dtypes::ordered,
                        [](const Ball& a, const Ball& b) { return a.centre >= b.centre; })},
      {"logical_and",
       comparison(Dtypes::any,
                  [](const Ball& a, const Ball& b) { return !a.is_zero() && !b.is_zero(); })},
      {"logical_or",
       comparison(Dtypes::any,
                  [](const Ball& a, const Ball& b) { return !a.is_zero() || !b.is_zero(); })},
      {"logical_xor",
       comparison(Dtypes::any,
                  [](const Ball& a, const Ball& b) { return a.is_zero() != b.is_zero(); })},
      {"bitwise_not", unary(Dtypes::integral, bitwise_not)},
      {"bitwise_and", binary(Dtypes::integral, bitwise<std::bit_and<>>)},
      {"bitwise_or", binary(Dtypes::integral, bitwise<std::bit_or<>>)},
      {"bitwise_xor", binary(Dtypes::integral, bitwise<std::bit_xor<>>)},
      {"bitwise_left_shift", binary(Dtypes::integer, shift<true>)},
      {"bitwise_right_shift", binary(Dtypes::integer, shift<false>)},
  };
}

}  // namespace assay::reference

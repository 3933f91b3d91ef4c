#include "assay/engine/autograd/rules.hpp"

#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"

namespace assay::engine {
namespace {

bool is_narrow(const Tensor& x) { return is_16_bit_float(x.dtype()) && x.data() != nullptr; }

Tensor applied(const Partial& partial, const Saved& saved, const Tensor& d) {
  if (!is_narrow(d) && !is_narrow(saved.output) && std::ranges::none_of(saved.inputs, is_narrow))
    return partial(saved, d);
  const auto widened = [](const Tensor& x) { return is_narrow(x) ? widen(x) : x; };
  Saved wide{saved.inputs, widened(saved.output)};
  for (Tensor& input : wide.inputs) input = widened(input);
  return partial(wide, widen(d));
}

}  // namespace

Rule elementwise_rule(std::vector<Partial> partials, Saves saves) {
  const auto forward = [shared = std::make_shared<const std::vector<Partial>>(std::move(partials))](
                           const Saved& saved, std::size_t input, const Tensor& t) {
    return applied(shared->at(input), saved, t);
  };
  // conj(f') · g = conj(f' · conj(g))
  const auto reverse = [forward](const Saved& saved, std::size_t input, const Tensor& g) {
    return conj(forward(saved, input, conj(g)));
  };
  return {reverse, forward, saves};
}

Tensor unit_partial(const Saved&, const Tensor& d) { return d; }

Tensor zero_partial(const Saved&, const Tensor& d) { return zeros_like(d); }

const SharedRule& identity_rule() {
  static const auto rule =
      std::make_shared<const Rule>(linear_rule(std::identity{}, std::identity{}));
  return rule;
}

}  // namespace assay::engine

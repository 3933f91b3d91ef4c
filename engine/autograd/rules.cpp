#include "assay/engine/autograd/rules.hpp"

#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"

namespace assay::engine {
namespace {

Saved widened(Saved saved) {
  for (Tensor& input : saved.inputs) input = widen(input);
  saved.output = widen(saved.output);
  return saved;
}

}  // namespace

Rule elementwise_rule(std::vector<Partial> partials) {
  const auto forward = [shared = std::make_shared<const std::vector<Partial>>(std::move(partials))](
                           const Saved& saved, std::size_t input, const Tensor& t) {
    return shared->at(input)(widened(saved), widen(t));
  };
  // conj(f') · g = conj(f' · conj(g))
  const auto reverse = [forward](const Saved& saved, std::size_t input, const Tensor& g) {
    return conj(forward(saved, input, conj(g)));
  };
  return {reverse, forward};
}

Tensor unit_partial(const Saved&, const Tensor& d) { return d; }

Tensor zero_partial(const Saved&, const Tensor& d) { return zeros_like(d); }

Rule identity_rule() { return linear_rule(std::identity{}, std::identity{}); }

}  // namespace assay::engine

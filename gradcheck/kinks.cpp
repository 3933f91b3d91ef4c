#include "assay/gradcheck/kinks.hpp"

#include <algorithm>
#include <map>

namespace assay::gradcheck {
namespace {

/// For each component, the one that it copies.
using Sources = std::vector<std::size_t>;

Sources draw_sources(Vector values, Random& random) {
  const auto [least, most] =
      values.empty() ? std::ranges::minmax_result<double>{} : std::ranges::minmax(values);
  for (std::size_t i = 0; i + 1 < values.size(); i += 2) {
    const bool keeps_second = values[i + 1] == least || values[i + 1] == most;
    if (keeps_second || values[i] == least || values[i] == most || random.chance(0.5))
      values[keeps_second ? i : i + 1] = NAN;
  }
  // Elements that were equal from the start move together too.
  std::map<double, std::size_t> firsts;
  Sources sources(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t kept = std::isnan(values[i]) && (i ^ 1) < values.size() ? i ^ 1 : i;
    sources[i] =
        std::isnan(values[kept]) ? i : firsts.try_emplace(values[kept], kept).first->second;
  }
  return sources;
}

Literal with_components(const Literal& like, const Vector& values) {
  return tensors_like({{like.dtype, like.shape}}, values).front();
}

Literal copied(const Literal& tensor, const Sources& sources) {
  const Vector values = components(tensor);
  Vector copies(values.size());
  std::ranges::transform(sources, copies.begin(),
                         [&](std::size_t source) { return values[source]; });
  return with_components(tensor, copies);
}

Literal added_up(const Literal& gradient, const Sources& sources) {
  const Vector shares = components(gradient);
  if (shares.size() != sources.size()) return gradient;
  Vector sums(shares.size());
  for (std::size_t i = 0; i < shares.size(); ++i) sums[sources[i]] += shares[i];
  return with_components(gradient, sums);
}

}  // namespace

Leaves with_zeros(Leaves inputs, Random& random) {
  for (const std::size_t place : chosen_places(inputs)) {
    Vector values = components(inputs[place].value);
    if (std::ranges::all_of(values, [](double x) { return x > 0; })) continue;
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = i == 0 || random.chance(0.3) ? 0 : values[i];
    inputs[place].value = with_components(inputs[place].value, values);
  }
  return inputs;
}

Function with_ties(const Function& function, const Leaves& inputs, Random& random) {
  const std::vector<std::size_t> places = chosen_places(inputs);
  std::vector<Sources> sources;
  sources.reserve(places.size());
  for (const std::size_t place : places)
    sources.push_back(draw_sources(components(inputs[place].value), random));
  return [=](Call call) {
    for (std::size_t i = 0; i < places.size(); ++i) {
      call.inputs[places[i]].value = copied(call.inputs[places[i]].value, sources[i]);
      if (call.mode == "jvp") call.directions[i] = copied(call.directions[i], sources[i]);
    }
    Answer answer = function(call);
    for (std::size_t i = 0;
         call.mode == "vjp" && i < std::min(answer.derivatives.size(), places.size()); ++i)
      answer.derivatives[i] = added_up(answer.derivatives[i], sources[i]);
    return answer;
  };
}

}  // namespace assay::gradcheck

#include "assay/oracles/judging/links.hpp"

#include <algorithm>

namespace assay::oracles {
namespace {

class Linker {
 public:
  Linker(const Step& step, const std::vector<const Literal*>& arguments)
      : step_(step), arguments_(arguments) {}

  std::vector<std::vector<Link>> operator()() {
    const OperatorTraits& traits = step_.op->traits;
    if (traits.elementwise) elementwise();
    switch (traits.locality) {
      case Locality::none: break;
      case Locality::along_dim: beside_dims(); break;
      case Locality::product: product(step_.op->position_of("beta") ? 1 : 0); break;
      case Locality::linear: linear(); break;
      case Locality::convolution: convolution(); break;
      case Locality::transposed_convolution: leading(rank(0) == rank(1) ? 1 : 0); break;
      case Locality::attention: attention(); break;
      case Locality::lookup:
        if (rank(1) == 2) add(rank(0), {1, 1});
        break;
      case Locality::last_axes:
        leading(rank(0) - std::ssize(step_.argument("normalized_shape").as_integers()));
        break;
      case Locality::sample: leading(1); break;
      case Locality::channel:
        if (!step_.argument("training").as_flag()) by_channel();
        break;
      case Locality::plane: leading(2); break;
      case Locality::pooling: leading(rank(0) - traits.pooled_axes); break;
    }
    return links_;
  }

 private:
  std::int64_t rank(std::size_t argument) const {
    return arguments_[argument] == nullptr ? 0 : std::ssize(arguments_[argument]->shape);
  }

  void add(std::int64_t result_axis, const Link& link) {
    if (link.axis < 0 || link.axis >= rank(link.argument)) return;
    if (result_axis >= std::ssize(links_)) links_.resize(result_axis + 1);
    links_[result_axis].push_back(link);
  }

  /// The axes that broadcasting lines up with those of the result, but for its last `spared`.
  void broadcast(std::size_t argument, std::int64_t result_rank, std::int64_t spared = 0) {
    for (std::int64_t axis = 0; axis < result_rank - spared; ++axis) {
      const std::int64_t own = axis - result_rank + rank(argument);
      if (own >= 0 && arguments_[argument]->shape[own] != 1) add(axis, {argument, own});
    }
  }

  void leading(std::int64_t count) {
    for (std::int64_t axis = 0; axis < count; ++axis) add(axis, {0, axis});
  }

  void elementwise() {
    std::int64_t widest = 0;
    for (std::size_t i = 0; i < arguments_.size(); ++i) widest = std::max(widest, rank(i));
    for (std::size_t i = 0; i < arguments_.size(); ++i) broadcast(i, widest);
  }

  void product(std::size_t left) {
    const std::size_t right = left + 1;
    if (rank(left) < 2 || rank(right) < 2) return;
    const std::int64_t widest = std::max(rank(left), rank(right));
    broadcast(left, widest, 1);
    broadcast(right, widest, 2);
    add(widest - 1, {right, rank(right) - 1});
    if (left > 0) broadcast(0, widest);
  }

  void linear() {
    if (rank(0) < 1 || rank(1) != 2) return;
    leading(rank(0) - 1);
    for (const std::size_t argument : {1, 2}) add(rank(0) - 1, {argument, 0});
  }

  void by_channel() {
    leading(rank(0));
    for (std::size_t argument = 1; argument < arguments_.size(); ++argument) add(1, {argument, 0});
  }

  void convolution() {
    if (rank(0) != rank(1) || rank(0) < 3) return;
    leading(1);
    if (step_.argument("groups").as_integer() == 1) {
      for (const std::size_t argument : {1, 2}) add(1, {argument, 0});
    }
    if (step_.argument("padding").is<std::string>()) return;
    for (std::int64_t axis = 2; axis < rank(0); ++axis) {
      const auto setting = [&](const char* name) {
        const Shape values = step_.argument(name).as_integers();
        return values.empty()
                   ? 1
                   : std::clamp<std::int64_t>(values[(axis - 2) % std::ssize(values)], 0, 1 << 20);
      };
      add(axis, {0, axis, std::max<std::int64_t>(setting("stride"), 1), setting("padding"),
                 setting("dilation") * (arguments_[1]->shape[axis] - 1) + 1});
    }
  }

  void attention() {
    const std::int64_t widest = std::max({rank(0), rank(1), rank(2)});
    if (step_.argument("enable_gqa").as_flag()) return;
    for (const std::size_t argument : {0, 1, 2, 3}) {
      const bool has_queries = argument % 3 == 0 && !step_.argument("is_causal").as_flag();
      broadcast(argument, widest, has_queries ? 1 : 2);
    }
  }

  void beside_dims() {
    const Argument& given = step_.argument("dim");
    const Shape dims = given.is_integer() ? Shape{given.as_integer()}
                       : given.is<None>() ? Shape{}
                                          : given.as_integers();
    const bool keeps = !step_.op->position_of("keepdim") || step_.argument("keepdim").as_flag();
    for (std::int64_t axis = 0, place = 0; axis < rank(0) && !dims.empty(); ++axis) {
      const bool is_taken =
          std::ranges::count(dims, axis) + std::ranges::count(dims, axis - rank(0)) > 0;
      if (!is_taken) add(place, {0, axis});
      if (!is_taken || keeps) ++place;
    }
  }

  const Step& step_;
  const std::vector<const Literal*>& arguments_;
  std::vector<std::vector<Link>> links_;
};

}  // namespace

std::vector<std::vector<Link>> links_of(const Step& step,
                                        const std::vector<const Literal*>& arguments) {
  return Linker(step, arguments)();
}

}  // namespace assay::oracles

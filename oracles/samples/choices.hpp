// Which answers are right for an exact result, where ties or rounding leave a choice.
#pragma once

#include "assay/oracles/samples/array.hpp"

namespace assay::oracles {

class Choices {
 public:
  /// The result may hold indices into one of `inputs`, which must outlive it.
  Choices(const Array& truth, std::span<const Array> inputs);

  void add_sample(const Array& sample);
  bool has_choice() const { return samples_.size() > 1; }
  /// A flag for each element. An index is right if it names an equal element, and no element
  /// twice. Any other integer must lie between the samples.
  std::vector<std::uint8_t> outside(const Array& given) const;

 private:
  Shape shape_;
  std::span<const Array> inputs_;
  /// The truth comes first.
  std::vector<std::vector<std::int64_t>> samples_;
};

}  // namespace assay::oracles

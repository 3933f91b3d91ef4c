#include "assay/engine/autograd/tape.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "assay/engine/ops/creation.hpp"
#include "assay/engine/tensor/error.hpp"

namespace assay::engine {

/// A link in a list that branches share. With `jump` it is a skew-binary random-access list.
struct TapeEntry {
  TapeEntry(std::shared_ptr<TapeEntry> before, Tensor tensor)
      : value(std::move(tensor)), previous(std::move(before)) {
    if (!previous) return;
    number = previous->number + 1;
    const TapeEntry* far = previous->jump;
    const bool equal_leaps = previous->number - far->number == far->number - far->jump->number;
    jump = equal_leaps ? far->jump : previous.get();
  }
  TapeEntry(const TapeEntry&) = delete;
  TapeEntry& operator=(const TapeEntry&) = delete;

  /// Frees a list of any length without recursion.
  ~TapeEntry() {
    while (previous.use_count() == 1) previous = std::exchange(previous->previous, nullptr);
  }

  Tensor value;
  std::shared_ptr<TapeEntry> previous;
  const TapeEntry* jump = this;
  std::int64_t number = 0;
};

std::int64_t Variable::number() const { return entry_->number; }

Tensor Variable::value() const { return entry_->value.detached(); }

std::int64_t Tape::size() const { return last_ ? last_->number + 1 : 0; }

bool Tape::owns(const Variable& variable) const {
  const std::int64_t number = variable.number();
  if (number >= size()) return false;
  const TapeEntry* entry = last_.get();
  while (entry->number > number) {
    entry = entry->jump->number >= number ? entry->jump : entry->previous.get();
  }
  return entry == variable.entry_.get();
}

Recorded Tape::leaf(const Tensor& value) const { return extended(value.detached()); }

Recorded Tape::apply_to_list(const TensorsFunction& operation,
                             const std::vector<Variable>& variables) const {
  Tensors operands;
  for (const Variable& variable : variables) operands.push_back(tensor_of(variable));
  return extended(operation(operands));
}

Gradients Tape::backward(const Variable& loss) const {
  return {*this, all_gradients(tensor_of(loss))};
}

Recorded Tape::gradient(const Variable& loss, const Variable& x) const {
  const Tensor& y = tensor_of(loss);
  return extended(pull_back({y}, {tensor_of(x)}, {ones_like(y)}, Recording::on).front());
}

const Tensor& Tape::tensor_of(const Variable& variable) const {
  if (!owns(variable)) {
    throw Error("variable " + std::to_string(variable.number()) + " belongs to another tape");
  }
  return variable.entry_->value;
}

Recorded Tape::extended(const Tensor& value) const {
  Tape longer;
  longer.last_ = std::make_shared<TapeEntry>(last_, traced(value));
  return {longer, Variable(longer.last_)};
}

std::optional<Tensor> Gradients::of(const Variable& variable) const {
  const Node* node = tape_.tensor_of(variable).node();
  const auto found = std::ranges::lower_bound(found_, node, {}, &Derivatives::value_type::first);
  if (found == found_.end() || found->first != node) return std::nullopt;
  return found->second;
}

}  // namespace assay::engine

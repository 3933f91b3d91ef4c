#include <algorithm>
#include <ostream>
#include <span>

#include "assay/engine/nested/notation.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/size_limit.hpp"

namespace assay::engine {
namespace {

/// The text meets the numbers of each tensor in row-major order.
class Printer {
 public:
  explicit Printer(const Nested& value) {
    for (const Tensor& tensor : value.tensors()) {
      dense_.push_back(contiguous(tensor.detached()));
      next_.push_back(dense_.back().data());
    }
    print(value.kind(), 0);
  }

  const std::string& text() const { return text_; }

 private:
  void print(const Kind& kind, std::size_t tensor) {
    if (kind.is_array()) {
      print_rows(kind.layer().axes, kind.element(), tensor);
    } else if (kind.is_pair()) {
      text_ += '(';
      print(kind.first(), tensor);
      text_ += ',';
      print(kind.second(), tensor + kind.first().tensor_count());
      text_ += ')';
    } else if (const std::optional<DType> dtype = kind.dtype()) {
      text_ += element_text(*dtype, decode(*dtype, next_[tensor]));
      next_[tensor] += byte_size(*dtype);
    } else {
      text_ += 'u';
    }
  }

  void print_rows(std::span<const Axis> axes, const Kind& element, std::size_t tensor) {
    if (axes.empty()) return print(element, tensor);
    text_ += '[';
    for (std::int64_t i = 0; i < axes.front().size; ++i) {
      if (i > 0) text_ += ',';
      print_rows(axes.subspan(1), element, tensor);
    }
    text_ += ']';
  }

  std::vector<Tensor> dense_;
  std::vector<const std::byte*> next_;
  std::string text_;
};

/// Units and empty rows take no storage, but each takes at least two characters.
void require_printable(const Kind& kind) {
  std::int64_t room = size_limit() / 2;
  for (const Kind& leaf : leaves_of(kind)) {
    const Shape sizes = leaf.is_array() ? leaf.layer().sizes() : Shape{};
    room -= element_count({sizes.begin(), std::ranges::find(sizes, 0)});
    if (room < 0) refuse_size("the text of " + to_string(kind));
  }
}

}  // namespace

std::string to_string(const Nested& value) {
  require_printable(value.kind());
  return to_string(value.kind()) + " = " + Printer(value).text();
}

std::ostream& operator<<(std::ostream& out, const Kind& kind) { return out << to_string(kind); }

std::ostream& operator<<(std::ostream& out, const Nested& value) { return out << to_string(value); }

}  // namespace assay::engine

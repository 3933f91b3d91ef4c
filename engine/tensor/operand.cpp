#include "assay/engine/tensor/operand.hpp"

#include <array>
#include <cstring>

namespace assay::engine {
namespace {

Tensor exact_tensor(const Number& number) {
  constexpr std::array widest{DType::boolean, DType::i64, DType::f64, DType::c128};
  return Tensor::written(widest[number.index()], {}, [&](std::byte* element) {
    std::visit([&](auto value) { std::memcpy(element, &value, sizeof value); }, number);
  });
}

}  // namespace

Operand::Operand(const Number& number) : tensor_(exact_tensor(number)), is_number_(true) {}

}  // namespace assay::engine

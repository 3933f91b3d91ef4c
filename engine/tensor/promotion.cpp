#include "assay/engine/tensor/promotion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>

#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

DType complex_with_parts(DType part) {
  if (part == DType::f16) return DType::c32;
  return part == DType::f64 ? DType::c128 : DType::c64;
}

DType promoting_dtype(const Promotable& operand) {
  if (!operand.is_number || !is_inexact(operand.dtype)) return operand.dtype;
  return is_complex(operand.dtype) ? DType::c64 : DType::f32;
}

DType outweigh(DType strong, DType weak) {
  if (category(weak) <= category(strong)) return strong;
  return is_floating(strong) ? complex_with_parts(strong) : weak;
}

template <class Item, class See>
DType common_type_of(std::span<const Item> operands, See see) {
  // Numbers, tensors of rank 0, and other tensors.
  std::array<std::optional<DType>, 3> tiers;
  for (const Item& item : operands) {
    const Promotable operand = see(item);
    auto& tier = tiers[operand.is_number ? 0 : operand.has_axes ? 2 : 1];
    tier = promote(tier.value_or(DType::boolean), promoting_dtype(operand));
  }
  DType common = DType::boolean;
  for (const std::optional<DType>& tier : tiers) {
    if (tier) common = outweigh(*tier, common);
  }
  return common;
}

bool fits(const Tensor& number, DType dtype) {
  if (dtype == DType::boolean) return true;
  const auto parts = first_element<Complex>(number);
  if (!is_complex(dtype) && parts.imag() != 0) return false;
  if (is_inexact(dtype)) {
    const auto within = [largest = float_format(dtype).largest()](double part) {
      return !std::isfinite(part) || std::abs(part) <= largest;
    };
    return within(parts.real()) && within(parts.imag());
  }
  const auto [lowest, highest] = integer_range(dtype);
  if (is_inexact(number.dtype())) {
    return parts.real() >= static_cast<double>(lowest) &&
           parts.real() < static_cast<double>(highest) + 1;
  }
  const auto value = first_element<std::int64_t>(number);
  // PyTorch lets a negative number wrap into an unsigned dtype.
  return value <= highest && value >= (lowest == 0 ? -highest : lowest);
}

}  // namespace

DType promote(DType a, DType b) {
  const auto [low, high] = std::ranges::minmax(a, b, {}, promotion_rank);
  if (is_complex(high)) return complex_with_parts(promote(part_dtype(low), part_dtype(high)));
  if (low == DType::u8 && high == DType::i8) return DType::i16;
  if (low == DType::f16 && high == DType::bf16) return DType::f32;
  return high;
}

DType common_type(std::span<const Promotable> operands) {
  return common_type_of(operands, std::identity{});
}

DType result_type(std::span<const Operand> operands) {
  return common_type_of(operands, [](const Operand& x) {
    return Promotable{x.dtype(), x.is_number(), x.tensor().rank() > 0};
  });
}

void require_fits(const Call& call, const Operand& operand, DType dtype) {
  if (operand.is_number() && !fits(operand.tensor(), dtype)) {
    call.refuse("a number is beyond the range of " + std::string(name(dtype)));
  }
}

}  // namespace assay::engine

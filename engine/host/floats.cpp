#include "assay/engine/host/floats.hpp"

#include <Eigen/Core>
#include <type_traits>

namespace assay::engine {
namespace {

template <DType format>
using EigenFloat = std::conditional_t<format == DType::f16, Eigen::half, Eigen::bfloat16>;

}  // namespace

template <DType format>
ShortFloat<format>::ShortFloat(float value)
    : bits_(Eigen::numext::bit_cast<std::uint16_t>(EigenFloat<format>(value))) {}

template <DType format>
ShortFloat<format>::operator float() const {
  return static_cast<float>(Eigen::numext::bit_cast<EigenFloat<format>>(bits_));
}

template class ShortFloat<DType::f16>;
template class ShortFloat<DType::bf16>;

}  // namespace assay::engine

#include "assay/core/dtype.hpp"

#include <cassert>
#include <cmath>
#include <limits>

namespace assay {

std::string_view name(DType dtype) { return facts_of(dtype).name; }

std::optional<DType> dtype_named(std::string_view text) {
  for (const DType dtype : stored_dtypes) {
    if (name(dtype) == text) return dtype;
  }
  return std::nullopt;
}

FloatFormat float_format(DType dtype) {
  assert(is_inexact(dtype));
  return facts_of(dtype).format;
}

IntegerRange integer_range(DType dtype) {
  assert(!is_inexact(dtype));
  if (dtype == DType::boolean) return {0, 1};
  if (dtype == DType::u8) return {0, 255};
  const std::int64_t highest =
      std::numeric_limits<std::int64_t>::max() >> (64 - 8 * byte_size(dtype));
  return {-highest - 1, highest};
}

std::string_view pytorch_name(DType dtype) { return facts_of(dtype).pytorch_name; }

}  // namespace assay

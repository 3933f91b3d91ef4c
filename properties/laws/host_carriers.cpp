#include "assay/properties/laws/host_carriers.hpp"

#include "assay/engine/host/values.hpp"
#include "assay/engine/tensor/literals.hpp"
#include "assay/properties/laws/carriers.hpp"

namespace assay::properties {
namespace {

/// The host value whose first element is at this storage position, read by the strides.
template <class Host>
Host host_value(const Literal& x, std::size_t axis, std::int64_t position) {
  Host value{};
  if constexpr (engine::host_dtype<Host>().has_value()) {
    std::memcpy(static_cast<void*>(&value), &x.storage[position * sizeof value], sizeof value);
  } else {
    for (std::int64_t i = 0; i < x.shape[axis]; ++i) {
      value.push_back(host_value<typename Host::value_type>(x, axis + 1,
                                                            position + i * x.layout.strides[axis]));
    }
  }
  return value;
}

template <class Host>
void append_elements(Literal& x, std::size_t axis, const Host& value) {
  if constexpr (engine::host_dtype<Host>().has_value()) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    x.storage.insert(x.storage.end(), bytes.begin(), bytes.end());
  } else {
    if (std::ssize(value) != x.shape[axis]) throw std::length_error("a list has the wrong length");
    for (const auto& item : value) append_elements<typename Host::value_type>(x, axis + 1, item);
  }
}

enum class Way { in, out };

template <class Host, std::size_t depth = 0>
Literal carry(Way way, const Literal& x) {
  if constexpr (depth < deepest_list) {
    if (x.shape.size() > depth) return carry<std::vector<Host>, depth + 1>(way, x);
  }
  if (way == Way::in)
    return engine::to_literal(engine::from_host(host_value<Host>(x, 0, x.layout.offset)));
  Literal read{x.dtype, x.shape, Layout::dense(x.shape)};
  append_elements(read, 0, engine::to_host<Host>(engine::from_literal(x)));
  return read;
}

Literal carry_as_its_dtype(Way way, const Literal& x) {
  // In the order of DType.
  constexpr std::array<Literal (*)(Way, const Literal&), all_dtypes.size()> carriers{
      carry<bool>,
      carry<std::uint8_t>,
      carry<std::int8_t>,
      carry<std::int16_t>,
      carry<std::int32_t>,
      carry<std::int64_t>,
      carry<engine::Half>,
      carry<engine::BFloat16>,
      carry<float>,
      carry<double>,
      carry<engine::ComplexHalf>,
      carry<std::complex<float>>,
      carry<std::complex<double>>};
  return carriers[static_cast<std::size_t>(x.dtype)](way, x);
}

}  // namespace

Literal engine_from_host(const Literal& x) { return carry_as_its_dtype(Way::in, x); }
Literal engine_to_host(const Literal& x) { return carry_as_its_dtype(Way::out, x); }

}  // namespace assay::properties

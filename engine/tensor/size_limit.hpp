#pragma once

#include <cstdint>
#include <string>

namespace assay::engine {

inline constexpr std::int64_t default_size_limit = std::int64_t{1} << 32;

/// The most bytes that the engine allocates at once, in any thread. Views allocate nothing.
std::int64_t size_limit();
/// Returns the limit that it replaces.
std::int64_t set_size_limit(std::int64_t bytes);

/// Throws the `Error` which says that `what` is over the limit.
[[noreturn]] void refuse_size(const std::string& what);

}  // namespace assay::engine

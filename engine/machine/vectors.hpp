#pragma once

// One binary serves every x86-64 CPU: a loop is compiled for each width of vector, and chosen when
// it runs.

#include <type_traits>

namespace assay::engine {

/// 64 with AVX-512, 32 with AVX2, and otherwise 16.
int widest_vector_bytes();
inline int vector_bytes = widest_vector_bytes();
/// Uses no wider vectors than these, so that one machine can test every path.
void limit_vector_bytes(int bytes);

template <int bytes>
using VectorBytes = std::integral_constant<int, bytes>;

// Each calls its own copy of the body, which no store can alias.

template <class Body>
[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512bw,avx512dq,fma")]] auto with_avx512(
    const Body& body) {
  return Body(body)(VectorBytes<64>{});
}

template <class Body>
[[gnu::flatten, gnu::target("avx2,fma")]] auto with_avx2(const Body& body) {
  return Body(body)(VectorBytes<32>{});
}

template <class Body>
[[gnu::flatten, gnu::noinline]] auto with_sse2(const Body& body) {
  return Body(body)(VectorBytes<16>{});
}

/// Gives `body(width)`, compiled with all that it calls for the widest vectors. It should capture
/// by value, or its stores may alias what it captured.
template <class Body>
auto vectorised(const Body& body) {
  switch (vector_bytes) {
    case 64: return with_avx512(body);
    case 32: return with_avx2(body);
    default: return with_sse2(body);
  }
}

}  // namespace assay::engine

#include "assay/engine/machine/vectors.hpp"

#include <algorithm>

namespace assay::engine {

int widest_vector_bytes() {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 16;
  const bool has_avx512 = __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return has_avx512 ? 64 : 32;
}

void limit_vector_bytes(int bytes) { vector_bytes = std::min(bytes, widest_vector_bytes()); }

}  // namespace assay::engine

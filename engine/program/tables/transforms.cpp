#include "assay/engine/ops/transforms.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

Bindings transforms_table() {
  return {
      {"fft", fft}, {"ifft", ifft}, {"rfft", rfft}, {"irfft", irfft},
      {"qr", qr},   {"eigh", eigh}, {"svd", svd},
  };
}

}  // namespace assay::engine

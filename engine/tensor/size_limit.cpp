#include "assay/engine/tensor/size_limit.hpp"

#include <atomic>

#include "assay/engine/tensor/error.hpp"

namespace assay::engine {
namespace {

std::atomic<std::int64_t> limit = default_size_limit;

}  // namespace

std::int64_t size_limit() { return limit.load(); }

std::int64_t set_size_limit(std::int64_t bytes) {
  if (bytes < 0) throw Error("the size limit cannot be negative");
  return limit.exchange(bytes);
}

void refuse_size(const std::string& what) {
  throw Error(what + " is over the size limit of " + std::to_string(size_limit()) + " bytes");
}

}  // namespace assay::engine

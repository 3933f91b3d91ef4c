#pragma once

// For tests of what the engine refuses.

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "assay/engine/engine.hpp"

namespace assay::engine {

/// Expects an `Error` whose message contains `cause`.
inline void expect_refusal(const std::function<void()>& request, const std::string& cause) {
  EXPECT_THAT(request, testing::ThrowsMessage<Error>(testing::HasSubstr(cause))) << cause;
}

/// Sets the size limit for one scope.
class LimitedTo {
 public:
  explicit LimitedTo(std::int64_t bytes) : former_(set_size_limit(bytes)) {}
  LimitedTo(const LimitedTo&) = delete;
  LimitedTo& operator=(const LimitedTo&) = delete;
  ~LimitedTo() { set_size_limit(former_); }

 private:
  std::int64_t former_;
};

}  // namespace assay::engine

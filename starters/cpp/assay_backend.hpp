#pragma once

// A back end or one function, in C++20. It stands on the C starter, so copy both folders.
// docs/backends.md walks through it.

#include <functional>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "../c/assay_function.h"

namespace assay::starter {

inline constexpr DLDataType f32{kDLFloat, 32, 1};
inline constexpr DLDataType f64{kDLFloat, 64, 1};

/// Throw it where a kernel does not take its arguments. That is counted, and is no finding.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline std::span<const std::int64_t> shape_of(const DLTensor& tensor) {
  return {tensor.shape, static_cast<std::size_t>(tensor.ndim)};
}

/// Of a dense tensor.
template <class Element>
std::span<Element> elements(const DLTensor& tensor) {
  return {static_cast<Element*>(assay_data(&tensor)),
          static_cast<std::size_t>(assay_size(&tensor))};
}

class Call {
 public:
  explicit Call(assay_call& call) : call_(call) {}

  /// The tensor arguments, in the operator's order.
  const DLTensor& input(int place) const { return *call_.inputs[place]; }
  double number(const char* parameter) const { return assay_number(&call_, parameter); }
  /// The next result, row-major and zeroed.
  DLTensor& result(DLDataType dtype, const std::vector<std::int64_t>& shape) {
    return *assay_result(&call_, dtype, static_cast<int>(shape.size()), shape.data());
  }
  DLTensor& result_like(const DLTensor& like) { return *assay_result_like(&call_, &like); }

 private:
  assay_call& call_;
};

using Kernel = std::function<void(Call&)>;

namespace protocol {

inline void run(const Kernel& kernel, assay_call* raw) {
  // The C starter reads it after the exception is gone.
  static std::string reason;
  try {
    Call call(*raw);
    kernel(call);
  } catch (const Unsupported& unsupported) {
    raw->unsupported = (reason = unsupported.what()).c_str();
  }
}

}  // namespace protocol

/// `dtypes` and `restrictions` are as for assay_serve. Any other exception than Unsupported ends
/// the process, which is a finding.
inline int serve(const char* name, std::map<std::string, Kernel> kernels,
                 const char* dtypes = R"("f32")", const char* restrictions = ASSAY_PLAIN) {
  static const std::map<std::string, Kernel> served = std::move(kernels);
  const auto run = [](assay_call* raw) { protocol::run(served.at(raw->op), raw); };
  std::vector<assay_operator> operators;
  operators.reserve(served.size() + 1);
  for (const auto& entry : served) operators.push_back({entry.first.c_str(), run});
  operators.push_back({nullptr, nullptr});
  return assay_serve(name, operators.data(), dtypes, restrictions);
}

/// As assay_serve_function. `backward` may be nullptr.
inline int serve_function(const char* name, const Kernel& forward, const Kernel& backward,
                          const std::string& dtype) {
  static const std::pair<Kernel, Kernel> served{forward, backward};
  const assay_kernel run_forward = [](assay_call* raw) { protocol::run(served.first, raw); };
  const assay_kernel run_backward = [](assay_call* raw) { protocol::run(served.second, raw); };
  return assay_serve_function(name, run_forward, backward ? run_backward : nullptr, dtype.c_str());
}

}  // namespace assay::starter

#pragma once

// A back end or a function for gradcheck, in C++20. It stands on the C starter, so copy both
// folders. docs/backends.md walks through it.

#include <functional>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "../c/assay_backend.h"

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

/// `dtypes` and `restrictions` are as for assay_serve. Any other exception than Unsupported ends
/// the process, which is a finding.
inline int serve(const char* name, std::map<std::string, Kernel> kernels,
                 const char* dtypes = R"("f32")", const char* restrictions = ASSAY_PLAIN) {
  static const std::map<std::string, Kernel> served = std::move(kernels);
  const auto run = [](assay_call* raw) {
    static std::string reason;
    try {
      Call call(*raw);
      served.at(raw->op)(call);
    } catch (const Unsupported& unsupported) {
      raw->unsupported = (reason = unsupported.what()).c_str();
    }
  };
  std::vector<assay_operator> operators;
  operators.reserve(served.size() + 1);
  for (const auto& entry : served) operators.push_back({entry.first.c_str(), run});
  operators.push_back({nullptr, nullptr});
  return assay_serve(name, operators.data(), dtypes, restrictions);
}

namespace protocol {

/// Runs a kernel on dense copies of the lists' tensors, and writes its results as a list.
inline void run_on(const Kernel& kernel, std::initializer_list<const assay_json*> lists,
                   FILE* out) {
  assay_call raw{};
  std::vector<const DLTensor*> inputs;
  for (const assay_json* list : lists) {
    for (const assay_json* tensor = list->first; tensor != nullptr; tensor = tensor->next) {
      assay_read_input(&raw, tensor);
      raw.inputs[0] = &raw.values->tensor;
      assay_echo(&raw);
      inputs.push_back(&raw.values->tensor);
    }
  }
  if (inputs.size() > ASSAY_MOST_OPERANDS) throw std::length_error("too many tensors");
  for (const DLTensor* input : inputs) raw.inputs[raw.input_count++] = input;
  const assay_value* last_input = raw.values;
  Call call(raw);
  kernel(call);
  std::vector<const DLTensor*> results;
  for (const assay_value* value = raw.values; value != last_input; value = value->older)
    results.insert(results.begin(), &value->tensor);
  for (const DLTensor* result : results) {
    fputs(result == results.front() ? "" : ", ", out);
    assay_write_tensor(out, result);
  }
  assay_free_values(&raw);
}

}  // namespace protocol

/// For `assay gradcheck --backend exec:COMMAND --input ...`. `backward` gets the inputs and then
/// the cotangents, and gives one gradient for each inexact input. The first input must have
/// `dtype`.
inline int serve_function(const char* name, const Kernel& forward, const Kernel& backward,
                          const std::string& dtype) {
  FILE* out = assay_take_output();
  fprintf(out, "{\"protocol\": 1, \"name\": \"%s\", \"inputs\": []}\n", name);
  char* line = nullptr;
  for (std::size_t capacity = 0; fflush(out) == 0 && getline(&line, &capacity, stdin) > 0;) {
    char* at = line;
    assay_json* request = assay_json_parse(&at);
    const std::string mode = assay_json_member(request, "mode")->text;
    const assay_json* inputs = assay_json_member(request, "inputs");
    if ((mode != "value" && mode != "vjp") ||
        assay_json_member(inputs->first, "dtype")->text != dtype) {
      fprintf(out,
              R"({"stop": {"kind": "unsupported", "message": "it has values and vjp in %s"}})"
              "\n",
              dtype.c_str());
    } else {
      fprintf(out, R"({"%s": [)", mode == "vjp" ? "derivatives" : "outputs");
      protocol::run_on(mode == "vjp" ? backward : forward,
                       {inputs, assay_json_member(request, "directions")}, out);
      fputs("]}\n", out);
    }
    assay_json_free(request);
  }
  free(line);
  return 0;
}

}  // namespace assay::starter

#include <algorithm>

#include "assay/oracles/ggml/operators.hpp"

namespace assay::oracles::ggml {
namespace {

Conventions cpu_conventions() {
  // Its tanh form of gelu is a table of all f16 values.
  return {.rounds = {{"gelu", {"f16", "f16", "tanh"}}, {"quantized_linear", {"q8_0"}}}};
}

/// Matrices go through f16 where the device has it. The bounds on functions are those of Vulkan's
/// specification, which for exp is 3 + 2·|x| ulps.
Conventions shader_conventions() {
  Conventions conventions{
      .flushes_subnormals = true,
      .function_ulps = {{"exp", 3 + 2 * 89}},
      .rounds = {{"quantized_linear", {"q8_0"}}},
      .function_errors = {{"sin", 0x1p-11}, {"cos", 0x1p-11}, {"log", 0x1p-21}}};
  for (const char* op : {"matmul", "bmm", "linear", "conv1d", "conv2d"})
    conventions.rounds[op] = {"f16"};
  return conventions;
}

}  // namespace

Declaration declaration_for(ggml_backend_dev_t device) {
  using enum DType;
  const bool is_cpu = ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_CPU;
  Declaration declaration{
      .name = "ggml",
      .version = fmt::format("{}, {}", ggml_version(),
                             is_cpu ? "CPU"
                                    : fmt::format("{}, {}", ggml_backend_dev_name(device),
                                                  ggml_backend_dev_description(device))),
      .dtypes = {f32, f16, bf16, i32, i64, i8, u8},
      .modes = {"value"},
      .conventions = is_cpu ? cpu_conventions() : shader_conventions(),
      .exports = true};
  for (const Operator& op : operator_table()) {
    declaration.operators.emplace_back(op.name);
    // ggml aborts on an invalid call, and promises nothing of NaN and the infinities.
    declaration.restrictions[std::string(op.name)] = {.dtypes = op.dtypes,
                                                      .max_rank = 4,
                                                      .options = op.options,
                                                      .other_options = false,
                                                      .mixed_dtypes = op.name == "quantized_linear",
                                                      .numbers = false,
                                                      .empty = false,
                                                      .non_finite = false,
                                                      .refusals = false};
  }
  return declaration;
}

}  // namespace assay::oracles::ggml

#include <fmt/ranges.h>

#include "assay/oracles/ggml/operators.hpp"

namespace assay::oracles::ggml {
namespace {

constexpr std::string_view frame = R"(#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// cc this.c -lggml -lggml-base -lm
static struct ggml_tensor* y;

static void compute(void) {{
  ggml_backend_load_all();
  ggml_backend_t backend = ggml_backend_init_by_name("{device}", NULL);
  if (!backend) puts("There is no device {device}."), exit(2);
  struct ggml_context* ctx = ggml_init((struct ggml_init_params){{1 << 20, NULL, true}});
  struct ggml_cgraph* graph = ggml_new_graph(ctx);
{lines}  ggml_backend_buffer_clear(ggml_backend_alloc_ctx_tensors(ctx, backend), 0xff);
{contents}  ggml_backend_graph_compute(backend, graph);
  y = {y};
}}

static double result(int which, size_t i) {{
  unsigned char* all = malloc(ggml_nbytes(y));
  ggml_backend_tensor_get(y, all, 0, ggml_nbytes(y));
  return {element};
}}
)";

std::string element_text_of(ggml_type type) {
  switch (type) {
    case GGML_TYPE_F32: return "((float*)all)[i]";
    case GGML_TYPE_F16: return "ggml_fp16_to_fp32(((ggml_fp16_t*)all)[i])";
    case GGML_TYPE_BF16: return "ggml_bf16_to_fp32(((ggml_bf16_t*)all)[i])";
    case GGML_TYPE_I32: return "((int32_t*)all)[i]";
    case GGML_TYPE_Q8_0:
      return "which ? ggml_fp16_to_fp32(*(ggml_fp16_t*)(all + i * 34)) : (int8_t)all[i / 32 * 34 + "
             "2 + i % 32]";
    case GGML_TYPE_Q4_0:
      return "which ? ggml_fp16_to_fp32(*(ggml_fp16_t*)(all + i * 18)) : all[i / 32 * 18 + 2 + i % "
             "16] >> i % 32 / 16 * 4 & 15";
    default: return "which ? all[i * 17] : all[i / 32 * 17 + 1 + i % 16] >> i % 32 / 16 * 4 & 15";
  }
}

}  // namespace

std::string c_text(const Graph& graph, ggml_tensor* y, const char* device) {
  std::string contents;
  for (const auto& [tensor, bytes] : graph.contents) {
    const bool is_single = tensor->type == GGML_TYPE_F32;
    std::vector<std::string> items;
    for (std::size_t at = 0; at < bytes.size(); at += is_single ? 4 : 1) {
      items.push_back(
          is_single ? Graph::word_for(static_cast<float>(as_double(decode(DType::f32, &bytes[at]))))
                    : std::to_string(static_cast<int>(bytes[at])));
    }
    contents += fmt::format(
        "  static const {0} in_{1}[] = {{{2}}};\n  ggml_backend_tensor_set({1}, in_{1}, 0, sizeof "
        "in_{1});\n",
        is_single ? "float" : "unsigned char", graph.word_for(tensor), fmt::join(items, ", "));
  }
  return fmt::format(frame, fmt::arg("device", device), fmt::arg("lines", graph.lines),
                     fmt::arg("contents", contents), fmt::arg("y", graph.word_for(y)),
                     fmt::arg("element", element_text_of(y->type)));
}

}  // namespace assay::oracles::ggml

/* The sum of each row, in blocks of 8 lanes, and its gradient. With BUG=1, a row of over 8
   elements loses those after its last whole block. row_sum.case is its plain twin.

     assay gradcheck --backend exec:build/bin/row-sum --input 'x=f32[3,11]' */

#include "assay_function.h"

enum { LANES = 8 };

static float sum_of(const float* row, int64_t d) {
  float lanes[LANES] = {0}, total = 0;
  int64_t j = 0;
  for (; j + LANES <= d; j += LANES) {
    for (int lane = 0; lane < LANES; ++lane) lanes[lane] += row[j + lane];
  }
  for (int lane = 0; lane < LANES; ++lane) total += lanes[lane];
  if (getenv("BUG") && d > LANES) return total; /* The marked bug. */
  for (; j < d; ++j) total += row[j];
  return total;
}

static int takes(assay_call* call, int input_count) {
  if (call->input_count != input_count || call->inputs[0]->ndim != 2)
    call->unsupported = "it takes one matrix";
  return call->unsupported == NULL;
}

static void forward(assay_call* call) {
  if (!takes(call, 1)) return;
  const DLTensor* input = call->inputs[0];
  const int64_t n = input->shape[0], d = input->shape[1];
  const float* x = assay_data(input);
  float* y = assay_result(call, input->dtype, 1, &n)->data;
  for (int64_t i = 0; i < n; ++i) y[i] = sum_of(x + i * d, d);
}

static void backward(assay_call* call) {
  if (!takes(call, 2)) return;
  const DLTensor* input = call->inputs[0];
  const float* g = assay_data(call->inputs[1]);
  float* dx = assay_result_like(call, input)->data;
  for (int64_t i = 0; i < assay_size(input); ++i) dx[i] = g[i / input->shape[1]];
}

int main(void) { return assay_serve_function("row_sum", forward, backward, "f32"); }

/* Three kernels in C. With BUG=1, add drops the elements after its last group of four. */

#include <math.h>

#include "assay_backend.h"

static void add(assay_call* call) {
  const float* a = assay_data(call->inputs[0]);
  const float* b = assay_data(call->inputs[1]);
  float* y = assay_result_like(call, call->inputs[0])->data;
  int64_t count = assay_size(call->inputs[0]);
  if (getenv("BUG") && count > 4) count -= count % 4; /* The marked bug. */
  for (int64_t i = 0; i < count; ++i) y[i] = a[i] + b[i];
}

static void exponential(assay_call* call) {
  const float* x = assay_data(call->inputs[0]);
  float* y = assay_result_like(call, call->inputs[0])->data;
  for (int64_t i = 0; i < assay_size(call->inputs[0]); ++i) y[i] = expf(x[i]);
}

static void sum(assay_call* call) {
  const float* x = assay_data(call->inputs[0]);
  float* y = assay_result(call, call->inputs[0]->dtype, 0, NULL)->data;
  for (int64_t i = 0; i < assay_size(call->inputs[0]); ++i) *y += x[i];
}

int main(void) {
  const assay_operator operators[] = {
      {"add", add}, {"exp", exponential}, {"sum", sum}, {NULL, NULL}};
  return assay_serve("kernels in C", operators, "\"f32\"", ASSAY_PLAIN);
}

/* x[at]·w and -w, for the starter's tests: an integer lies between its inexact inputs. The
   argument `none` takes its backward pass away, and `short` one of its gradients. */

#include "assay_function.h"

static float* floats(const DLTensor* tensor) { return assay_data(tensor); }

static int64_t place(const assay_call* call) { return *(int64_t*)assay_data(call->inputs[1]); }

static void forward(assay_call* call) {
  const DLTensor *x = call->inputs[0], *w = call->inputs[2];
  float* y = floats(assay_result_like(call, w));
  float* z = floats(assay_result_like(call, w));
  for (int64_t i = 0; i < assay_size(w); ++i) {
    y[i] = floats(x)[place(call)] * floats(w)[i];
    z[i] = -floats(w)[i];
  }
}

static void backward_of_x(assay_call* call) {
  const DLTensor* w = call->inputs[2];
  float* dx = floats(assay_result_like(call, call->inputs[0]));
  for (int64_t i = 0; i < assay_size(w); ++i)
    dx[place(call)] += floats(call->inputs[3])[i] * floats(w)[i];
}

static void backward(assay_call* call) {
  const DLTensor *x = call->inputs[0], *w = call->inputs[2];
  backward_of_x(call);
  float* dw = floats(assay_result_like(call, w));
  for (int64_t i = 0; i < assay_size(w); ++i)
    dw[i] = floats(call->inputs[3])[i] * floats(x)[place(call)] - floats(call->inputs[4])[i];
}

int main(int count, char** arguments) {
  assay_kernel chosen = backward;
  if (count > 1) chosen = strcmp(arguments[1], "short") == 0 ? backward_of_x : NULL;
  return assay_serve_function("scaled \"pick\"", forward, chosen, "f32");
}

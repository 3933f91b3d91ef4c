/* One function in C, with or without its backward pass. Write them as a back end's kernels, and
   call assay_serve_function. docs/backends.md walks through it. */

#ifndef ASSAY_FUNCTION_H
#define ASSAY_FUNCTION_H

/* It is C, though C++ includes it too. NOLINTBEGIN(modernize-*) */

#include "assay_backend.h"

typedef void (*assay_kernel)(assay_call* call);

typedef struct {
  assay_kernel forward, backward;
  const char* dtype;
} assay_function;

static inline int assay_has_text(const assay_json* object, const char* key, const char* text) {
  const assay_json* member = assay_json_member(object, key);
  return member != NULL && strcmp(member->text, text) == 0;
}

/* Why the function cannot answer the request, or NULL. */
static inline const char* assay_lack(const assay_function* function, const assay_json* request) {
  static char reason[64];
  if (assay_has_text(request, "of", "reference")) return "it serves no reference";
  if (!assay_has_text(request, "mode", "value")) {
    if (function->backward == NULL) return "it has no backward pass";
    if (!assay_has_text(request, "mode", "vjp"))
      return "it has no forward mode and no second derivatives";
  }
  if (function->dtype == NULL ||
      assay_has_text(assay_json_member(request, "inputs")->first, "dtype", function->dtype))
    return NULL;
  snprintf(reason, sizeof reason, "its first input must be %s", function->dtype);
  return reason;
}

/* Appends row-major copies of the list's tensors to the call's inputs. */
static inline void assay_add_dense(assay_call* call, const assay_json* list) {
  for (const assay_json* tensor = list->first; tensor != NULL; tensor = tensor->next) {
    if (call->input_count == ASSAY_MOST_OPERANDS) call->unsupported = "too many tensors";
    if (assay_read_dtype(tensor) == NULL) call->unsupported = "a dtype that the starter lacks";
    if (call->unsupported != NULL) return;
    assay_read_input(call, tensor);
    call->inputs[call->input_count++] = assay_dense_copy(call, &call->values->tensor);
  }
}

/* The kernel's results are the newest `count` values. */
static inline const DLTensor* assay_nth_result(const assay_call* call, int count, int place) {
  const assay_value* value = call->values;
  while (++place < count) value = value->older;
  return &value->tensor;
}

static inline int assay_inexact_before(const assay_call* call, long long position) {
  int count = 0;
  for (int i = 0; i < position; ++i) {
    const int code = call->inputs[i]->dtype.code;
    count += code == kDLFloat || code == kDLBfloat || code == kDLComplex;
  }
  return count;
}

static inline void assay_write_outputs(FILE* out, const assay_call* call, int count) {
  fputs("\"outputs\": [", out);
  for (int place = 0; place < count; ++place) {
    fputs(place == 0 ? "" : ", ", out);
    assay_write_tensor(out, assay_nth_result(call, count, place));
  }
  fputs("]", out);
}

static inline void assay_write_gradients(FILE* out, const assay_call* call, int count,
                                         const assay_json* wrt) {
  fputs("\"derivatives\": [", out);
  for (const assay_json* position = wrt->first; position != NULL; position = position->next) {
    const int place = assay_inexact_before(call, assay_json_integer(position));
    fputs(position == wrt->first ? "" : ", ", out);
    assay_write_tensor(out, assay_nth_result(call, count, place));
  }
  fputs("]", out);
}

/* Gives the number of its results. */
static inline int assay_run_kernel(assay_kernel kernel, assay_call* call) {
  const assay_value* last_input = call->values;
  int count = 0;
  kernel(call);
  for (const assay_value* value = call->values; value != last_input; value = value->older) ++count;
  return count;
}

static inline void assay_run_call(FILE* out, const assay_function* function,
                                  const assay_json* request) {
  const int is_vjp = assay_has_text(request, "mode", "vjp");
  assay_call call;
  memset(&call, 0, sizeof call);
  call.unsupported = assay_lack(function, request);
  assay_add_dense(&call, assay_json_member(request, "inputs"));
  const int inexact = assay_inexact_before(&call, call.input_count);
  if (is_vjp) assay_add_dense(&call, assay_json_member(request, "directions"));
  const assay_kernel kernel = is_vjp ? function->backward : function->forward;
  const int count = call.unsupported == NULL ? assay_run_kernel(kernel, &call) : 0;
  if (call.unsupported == NULL && is_vjp && count != inexact) {
    fprintf(stderr, "the backward pass gave %d gradients for %d inexact inputs\n", count, inexact);
    exit(1);
  }
  fputs("{", out);
  if (call.unsupported != NULL) {
    assay_write_unsupported(out, call.unsupported);
  } else if (is_vjp) {
    assay_write_gradients(out, &call, count, assay_json_member(request, "wrt"));
  } else {
    assay_write_outputs(out, &call, count);
  }
  fputs("}\n", out);
  assay_free_values(&call);
}

/* Both get row-major tensors. `backward` gets the inputs and then a cotangent for each inexact
   output, and gives a gradient for each inexact input. It may be NULL. The first input must have
   `dtype`, such as "f32", unless that is NULL. */
static inline int assay_serve_function(const char* name, assay_kernel forward,
                                       assay_kernel backward, const char* dtype) {
  const assay_function function = {forward, backward, dtype};
  FILE* out = assay_take_output();
  char* line = NULL;
  size_t capacity = 0;
  fputs("{\"protocol\": 1, \"inputs\": [], \"name\": ", out);
  assay_write_text(out, name);
  fputs("}\n", out);
  while (fflush(out) == 0 && getline(&line, &capacity, stdin) > 0) {
    char* at = line;
    assay_json* request = assay_json_parse(&at);
    assay_run_call(out, &function, request);
    assay_json_free(request);
  }
  free(line);
  return 0;
}

/* NOLINTEND(modernize-*) */

#endif

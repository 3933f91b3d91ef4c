/* A back end in C. Write one function for each operator, list them, and call assay_serve.
   It needs POSIX and DLPack's header. docs/backends.md walks through it. */

#ifndef ASSAY_BACKEND_H
#define ASSAY_BACKEND_H

/* It is C, though C++ includes it too. NOLINTBEGIN(modernize-*) */

#include <dlpack/dlpack.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include "assay_json.h"

enum { ASSAY_MOST_AXES = 32, ASSAY_MOST_OPERANDS = 16 };

/* Dense tensors of rank 1 or more, of one shape in elementwise operators, with default options. */
#define ASSAY_PLAIN                                                                             \
  "\"*\": {\"strided\": false, \"broadcasting\": false, \"mixed_dtypes\": false, \"numbers\": " \
  "false, "                                                                                     \
  "\"other_options\": false, \"empty\": false, \"refusals\": false, \"min_rank\": 1}"

typedef struct assay_value {
  const char* name;
  DLTensor tensor;
  int64_t shape[ASSAY_MOST_AXES];
  int64_t strides[ASSAY_MOST_AXES];
  struct assay_value* older;
} assay_value;

typedef struct {
  /* The tensor arguments, in the operator's order. */
  const DLTensor* inputs[ASSAY_MOST_OPERANDS];
  int input_count;
  /* Set it to a reason, and return, where the kernel does not take these arguments. */
  const char* unsupported;

  const char* op;
  const assay_json* arguments;
  const assay_json* next_result;
  assay_value* values;
} assay_call;

typedef struct {
  const char* name;
  void (*run)(assay_call* call);
} assay_operator;

static const struct {
  const char* name;
  DLDataType type;
} assay_dtypes[] = {{"u8", {kDLUInt, 8, 1}},
                    {"i8", {kDLInt, 8, 1}},
                    {"i16", {kDLInt, 16, 1}},
                    {"i32", {kDLInt, 32, 1}},
                    {"i64", {kDLInt, 64, 1}},
                    {"f16", {kDLFloat, 16, 1}},
                    {"bf16", {kDLBfloat, 16, 1}},
                    {"f32", {kDLFloat, 32, 1}},
                    {"f64", {kDLFloat, 64, 1}},
                    {"c32", {kDLComplex, 32, 1}},
                    {"c64", {kDLComplex, 64, 1}},
                    {"c128", {kDLComplex, 128, 1}},
                    {"bool", {6 /* kDLBool, from DLPack 0.8 on */, 8, 1}}};

static inline int64_t assay_size(const DLTensor* tensor) {
  int64_t size = 1;
  for (int axis = 0; axis < tensor->ndim; ++axis) size *= tensor->shape[axis];
  return size;
}

static inline void* assay_data(const DLTensor* tensor) {
  return (char*)tensor->data + tensor->byte_offset;
}

/* An integer, a flag or a float, or the first in a list of them. None is 0. */
static inline double assay_number(const assay_call* call, const char* parameter) {
  const assay_json* value = assay_json_member(call->arguments, parameter);
  if (value->first != NULL) value = value->first;
  return value->text[0] == 't' ? 1 : strtod(value->text, NULL);
}

static inline assay_value* assay_new_value(assay_call* call, const char* name, DLDataType dtype) {
  assay_value* value = (assay_value*)calloc(1, sizeof *value);
  value->name = name;
  value->tensor.device.device_type = kDLCPU;
  value->tensor.dtype = dtype;
  value->tensor.shape = value->shape;
  value->tensor.strides = value->strides;
  value->older = call->values;
  return call->values = value;
}

/* The step's next result, row-major and zeroed, for the kernel to fill. */
static inline DLTensor* assay_result(assay_call* call, DLDataType dtype, int rank,
                                     const int64_t* shape) {
  assay_value* value =
      assay_new_value(call, call->next_result ? call->next_result->text : "", dtype);
  int64_t size = 1;
  if (call->next_result) call->next_result = call->next_result->next;
  value->tensor.ndim = rank;
  for (int axis = rank - 1; axis >= 0; size *= shape[axis--]) {
    value->shape[axis] = shape[axis];
    value->strides[axis] = size;
  }
  value->tensor.data = calloc(size + 1, dtype.bits / 8);
  return &value->tensor;
}

static inline DLTensor* assay_result_like(assay_call* call, const DLTensor* like) {
  return assay_result(call, like->dtype, like->ndim, like->shape);
}

/* The rest is the protocol. */

static inline int assay_read_sizes(const assay_json* list, int64_t* sizes) {
  int count = 0;
  for (const assay_json* size = list->first; size != NULL; size = size->next)
    sizes[count++] = assay_json_integer(size);
  return count;
}

/* NULL if the starter lacks the tensor's dtype. */
static inline const DLDataType* assay_read_dtype(const assay_json* tensor) {
  const char* name = assay_json_member(tensor, "dtype")->text;
  for (size_t i = 0; i < sizeof assay_dtypes / sizeof *assay_dtypes; ++i) {
    if (strcmp(assay_dtypes[i].name, name) == 0) return &assay_dtypes[i].type;
  }
  return NULL;
}

static inline void assay_read_input(assay_call* call, const assay_json* input) {
  const char* hex = assay_json_member(input, "data")->text;
  const size_t bytes = strlen(hex) / 2;
  const assay_json* name = assay_json_member(input, "name");
  assay_value* value =
      assay_new_value(call, name != NULL ? name->text : "", *assay_read_dtype(input));
  unsigned char* data = (unsigned char*)calloc(bytes + 1, 1);
  for (size_t i = 0; i < 2 * bytes; ++i)
    data[i / 2] = 16 * data[i / 2] + hex[i] - (hex[i] <= '9' ? '0' : 'a' - 10);
  value->tensor.data = data;
  value->tensor.ndim = assay_read_sizes(assay_json_member(input, "shape"), value->shape);
  assay_read_sizes(assay_json_member(input, "strides"), value->strides);
  value->tensor.byte_offset =
      assay_json_integer(assay_json_member(input, "offset")) * value->tensor.dtype.bits / 8;
}

static inline const char* assay_element(const DLTensor* tensor, int64_t flat) {
  int64_t place = 0;
  for (int axis = tensor->ndim - 1; axis >= 0; flat /= tensor->shape[axis--])
    place += flat % tensor->shape[axis] * tensor->strides[axis];
  return (const char*)assay_data(tensor) + place * tensor->dtype.bits / 8;
}

static inline const DLTensor* assay_dense_copy(assay_call* call, const DLTensor* x) {
  const int width = x->dtype.bits / 8;
  DLTensor* y = assay_result_like(call, x);
  for (int64_t i = 0; i < assay_size(x); ++i)
    memcpy((char*)y->data + i * width, assay_element(x, i), width);
  return y;
}

static inline void assay_echo(assay_call* call) { assay_dense_copy(call, call->inputs[0]); }

static inline void assay_write_tensor(FILE* out, const DLTensor* tensor) {
  int dtype = 0;
  while (assay_dtypes[dtype].type.code != tensor->dtype.code ||
         assay_dtypes[dtype].type.bits != tensor->dtype.bits)
    ++dtype;
  fprintf(out, "{\"dtype\": \"%s\", \"shape\": [", assay_dtypes[dtype].name);
  for (int axis = 0; axis < tensor->ndim; ++axis)
    fprintf(out, "%s%lld", axis ? ", " : "", (long long)tensor->shape[axis]);
  fputs("], \"data\": \"", out);
  for (int64_t i = 0; i < assay_size(tensor); ++i) {
    const unsigned char* element = (const unsigned char*)assay_element(tensor, i);
    for (int byte = 0; byte < tensor->dtype.bits / 8; ++byte) {
      putc("0123456789abcdef"[element[byte] / 16], out);
      putc("0123456789abcdef"[element[byte] % 16], out);
    }
  }
  fputs("\"}", out);
}

static inline void assay_write_text(FILE* out, const char* text) {
  putc('"', out);
  for (const unsigned char* c = (const unsigned char*)text; *c != '\0'; ++c)
    fprintf(out, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
  putc('"', out);
}

static inline void assay_write_unsupported(FILE* out, const char* reason) {
  fputs("\"stop\": {\"kind\": \"unsupported\", \"message\": ", out);
  assay_write_text(out, reason);
  fputs("}", out);
}

static inline const DLTensor* assay_find(const assay_call* call, const char* name) {
  const assay_value* value = call->values;
  while (value != NULL && strcmp(value->name, name) != 0) value = value->older;
  return value == NULL ? NULL : &value->tensor;
}

static inline void assay_add_operands(assay_call* call, const assay_json* argument) {
  const assay_json* name = assay_json_member(argument, "tensor");
  if (name != NULL && call->input_count == ASSAY_MOST_OPERANDS) {
    call->unsupported = "too many operands";
  } else if (name != NULL) {
    call->inputs[call->input_count++] = assay_find(call, name->text);
  }
  for (const assay_json* item = argument->first; item != NULL && name == NULL; item = item->next)
    assay_add_operands(call, item);
}

static inline void assay_run_step(assay_call* call, const assay_json* step,
                                  const assay_operator* operators) {
  const char* op = call->op = assay_json_member(step, "op")->text;
  call->arguments = assay_json_member(step, "args");
  call->next_result = assay_json_member(step, "results")->first;
  call->input_count = 0;
  for (const assay_json* name = assay_json_member(step, "positional")->first; name != NULL;
       name = name->next)
    assay_add_operands(call, assay_json_member(call->arguments, name->text));
  while (operators->name != NULL && strcmp(operators->name, op) != 0) ++operators;
  if (call->unsupported == NULL) (operators->name != NULL ? operators->run : assay_echo)(call);
  if (call->unsupported == NULL && call->next_result != NULL) {
    fprintf(stderr, "%s gave too few results\n", op);
    exit(1);
  }
}

static inline void assay_free_values(assay_call* call) {
  while (call->values != NULL) {
    assay_value* value = call->values;
    call->values = value->older;
    free(value->tensor.data);
    free(value);
  }
}

static inline void assay_run_program(FILE* out, const assay_json* program,
                                     const assay_operator* operators) {
  const assay_json* steps = assay_json_member(program, "steps");
  assay_call call;
  memset(&call, 0, sizeof call);
  for (const assay_json* input = assay_json_member(program, "inputs")->first; input != NULL;
       input = input->next)
    assay_read_input(&call, input);
  fprintf(out, "{\"id\": %lld, \"results\": [",
          assay_json_integer(assay_json_member(program, "id")));
  for (const assay_json* step = steps->first; step != NULL; step = step->next) {
    const assay_json* names = assay_json_member(step, "results");
    assay_run_step(&call, step, operators);
    if (call.unsupported != NULL) break;
    fputs(step == steps->first ? "[" : ", [", out);
    for (const assay_json* name = names->first; name != NULL; name = name->next) {
      assay_write_tensor(out, assay_find(&call, name->text));
      fputs(name->next != NULL ? ", " : "]", out);
    }
  }
  fputs("]", out);
  if (call.unsupported != NULL) {
    fputs(", ", out);
    assay_write_unsupported(out, call.unsupported);
  }
  fputs("}\n", out);
  fflush(out);
  assay_free_values(&call);
}

/* Standard output then leads to standard error, so printf cannot break the protocol. */
static inline FILE* assay_take_output(void) {
  FILE* out = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return out;
}

/* `operators` ends with {NULL, NULL}. `dtypes` and `restrictions` are the insides of a JSON list
   and of a JSON object, such as "\"f32\"" and ASSAY_PLAIN. */
static inline int assay_serve(const char* name, const assay_operator* operators, const char* dtypes,
                              const char* restrictions) {
  FILE* out = assay_take_output();
  char* line = NULL;
  size_t capacity = 0;
  fprintf(out,
          "{\"protocol\": 1, \"name\": \"%s\", \"modes\": [\"value\"], \"dtypes\": [%s], "
          "\"restrictions\": {%s}, \"operators\": [",
          name, dtypes, restrictions);
  for (const assay_operator* op = operators; op->name != NULL; ++op)
    fprintf(out, "\"%s\", ", op->name);
  fputs("\"echo\"]}\n", out);
  fflush(out);
  while (getline(&line, &capacity, stdin) > 0) {
    char* at = line;
    assay_json* request = assay_json_parse(&at);
    for (const assay_json* program = assay_json_member(request, "programs")->first; program != NULL;
         program = program->next)
      assay_run_program(out, program, operators);
    assay_json_free(request);
  }
  free(line);
  return 0;
}

/* NOLINTEND(modernize-*) */

#endif

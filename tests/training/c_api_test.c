// Differentiates a graph twice from plain C, and once more with a gradient function of its own.

#include "opforge/c_api.h"

#include <stdio.h>
#include <stdlib.h>

static void Check(OF_Status* failure) {
  if (failure == NULL) return;
  fprintf(stderr, "%.*s\n", (int)failure->message.size, failure->message.data);
  exit(1);
}

static OF_Output Add(OF_Graph* graph, OF_OperationSpec spec) {
  OF_Output output = {NULL, 0};
  spec.struct_size = sizeof(spec);
  Check(OF_GraphAddOperation(graph, &spec, &output.operation));
  return output;
}

static OF_Output Unary(OF_Graph* graph, OF_String op, OF_Output x) {
  return Add(graph, (OF_OperationSpec){.op = op, .num_arguments = 1, .inputs = &x});
}

static OF_Status* Reverse(void* graph, const OF_BackwardStep* step, OF_Results* gradients) {
  const OF_String neg = OF_LITERAL("Neg");
  return OF_AppendResult(gradients, Unary(graph, neg, step->output_gradients[0]));
}

static OF_Output Derivative(OF_Graph* graph, OF_Output y, OF_Output x,
                            const OF_GradientOverride* override) {
  const OF_GradientSpec spec = {.struct_size = sizeof(spec),
                                .num_ys = 1,
                                .num_xs = 1,
                                .num_overrides = override != NULL,
                                .ys = &y,
                                .xs = &x,
                                .overrides = override};
  OF_Output gradient;
  Check(OF_GraphAddGradients(graph, &spec, &gradient));
  return gradient;
}

int main(void) {
  OF_Graph* graph = NULL;
  Check(OF_NewGraph(&graph));
  const int32_t dtype = OF_DOUBLE;
  const OF_Attr attr = {OF_LITERAL("dtype"), {OF_ATTR_TYPE, 0, 1, &dtype}};
  const OF_Output x = Add(
      graph, (OF_OperationSpec){.op = OF_LITERAL("Placeholder"), .num_attrs = 1, .attrs = &attr});
  const OF_String square = OF_LITERAL("Square");
  const OF_Output y = Unary(graph, square, Unary(graph, square, x));

  enum { kCount = 3 };
  OF_Output fetches[kCount];
  fetches[0] = Derivative(graph, y, x, NULL);
  fetches[1] = Derivative(graph, fetches[0], x, NULL);
  fetches[2] = Derivative(graph, y, x, &(OF_GradientOverride){square, Reverse, graph});

  double three = 3;
  const double expected[kCount] = {4 * 3 * 3 * 3, 12 * 3 * 3, 1};
  const OF_Tensor feed = {.dtype = OF_DOUBLE, .data = &three};
  const OF_RunSpec run = {sizeof(run), 1, kCount, 0, &x, fetches, NULL};
  OF_Session* session = NULL;
  OF_Tensor values[kCount];
  Check(OF_NewSession(graph, NULL, &session));
  Check(OF_SessionRun(session, &run, &feed, values, NULL));
  int status = 0;
  for (int i = 0; i < kCount; ++i) {
    const double value = *(const double*)values[i].data;
    printf("derivative %d is %g, and should be %g\n", i, value, expected[i]);
    if (value != expected[i]) status = 1;
    OF_ReleaseTensor(&values[i]);
  }
  OF_DeleteSession(session);
  OF_DeleteGraph(graph);
  return status;
}

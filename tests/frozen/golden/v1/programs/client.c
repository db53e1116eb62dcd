// Usage: client PLUGIN
// A C program as it was written for the first release.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opforge/c_api.h"

static void Check(OF_Status* failure) {
  if (failure == NULL) return;
  fprintf(stderr, "%d: %s\n", failure->code, failure->message.data);
  exit(1);
}

static OF_String Text(const char* text) { return (OF_String){text, strlen(text)}; }

static void Print(const char* label, OF_Tensor* pair) {
  printf("%s: %g %g\n", label, ((float*)pair->data)[0], ((float*)pair->data)[1]);
  OF_ReleaseTensor(pair);
}

int main(int argc, char** argv) {
  OF_Library* library;
  const OF_LoadOptions load = {.struct_size = sizeof(load), .prefix = OF_LITERAL("old")};
  Check(OF_LoadLibrary(Text(argc > 1 ? argv[1] : ""), &load, &library));
  printf("level: %u\n", OF_DescribeLibrary(library)->abi_level);

  float elements[] = {2, -3};
  const int32_t type = OF_FLOAT;
  const OF_Tensor x = {.dtype = type, .data = elements, .shape = {.rank = 1, .inline_dims = {2}}};
  OF_Tensor y = {0};
  OF_Op* op;
  OF_Kernel* kernel;
  const OF_Signature signature = {
      .struct_size = sizeof(signature), .input_types = &type, .num_arguments = 1};
  const OF_CallOptions call = {.struct_size = sizeof(call), .num_threads = 1};
  Check(OF_FindOp(Text("old>Cube"), &op));
  Check(OF_NewKernel(op, &signature, &kernel));
  Check(OF_CallKernel(kernel, &x, &y, &call));
  Print("called", &y);

  OF_Graph* graph;
  OF_Output fed = {0}, cube = {0}, slope;
  const OF_Attr dtype = {OF_LITERAL("dtype"), {OF_ATTR_TYPE, 0, 1, &type}};
  const OF_OperationSpec first = {
      .struct_size = sizeof(first), .op = Text("Placeholder"), .num_attrs = 1, .attrs = &dtype};
  const OF_OperationSpec second = {
      .struct_size = sizeof(second), .op = Text("old>Cube"), .num_arguments = 1, .inputs = &fed};
  const OF_GradientSpec gradient = {
      .struct_size = sizeof(gradient), .num_ys = 1, .num_xs = 1, .ys = &cube, .xs = &fed};
  Check(OF_NewGraph(&graph));
  Check(OF_GraphAddOperation(graph, &first, &fed.operation));
  Check(OF_GraphAddOperation(graph, &second, &cube.operation));
  Check(OF_GraphAddGradients(graph, &gradient, &slope));

  OF_Session* session;
  const OF_SessionOptions options = {.struct_size = sizeof(options), .executor = Text("inline")};
  const OF_RunSpec run = {
      .struct_size = sizeof(run), .num_feeds = 1, .num_fetches = 1, .feeds = &fed, .fetches = &slope};
  Check(OF_NewSession(graph, &options, &session));
  Check(OF_SessionRun(session, &run, &x, &y, NULL));
  Print("slope", &y);

  OF_DeleteSession(session);
  OF_DeleteGraph(graph);
  OF_DeleteKernel(kernel);
  OF_DeleteOp(op);
  Check(OF_UnloadLibrary(library));
  OF_DeleteLibrary(library);
  return 0;
}

// Usage: serve_saved_model FOLDER SIGNATURE
// Feeds 3 to the signature's first input, and prints its first output. Both are int32 scalars.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opforge/c_api.h"

static void Check(OF_Status* failure) {
  if (failure == NULL) return;
  fprintf(stderr, "%.*s\n", (int)failure->message.size, failure->message.data);
  exit(1);
}

static OF_String Text(const char* text) { return (OF_String){text, strlen(text)}; }

static void Print(OF_String name, const OF_Tensor* value) {
  printf("%.*s: %d\n", (int)name.size, name.data, *(const int32_t*)value->data);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  OF_Graph* graph = NULL;
  Check(OF_LoadSavedModel(Text(argv[1]), Text(argv[2]), &graph));
  OF_String input_name, output_name;
  const OF_Output input = OF_GraphSignatureInput(graph, 0, &input_name);
  const OF_Output output = OF_GraphSignatureOutput(graph, 0, &output_name);
  if (OF_GraphSignatureInput(graph, 1, NULL).operation != NULL) return 2;
  if (OF_GraphSignatureOutput(graph, -1, NULL).operation != NULL) return 2;

  OF_Session* session = NULL;
  OF_Tensor fed, fetched;
  Check(OF_NewSession(graph, NULL, &session));
  Check(OF_AllocateTensor(OF_INT32, NULL, 0, &fed));
  *(int32_t*)fed.data = 3;
  const OF_RunSpec spec = {sizeof spec, 1, 1, 0, &input, &output, NULL};
  Check(OF_SessionRun(session, &spec, &fed, &fetched, NULL));
  Print(input_name, &fed);
  Print(output_name, &fetched);
  OF_ReleaseTensor(&fed);
  OF_ReleaseTensor(&fetched);
  OF_DeleteSession(session);
  OF_DeleteGraph(graph);
  return 0;
}

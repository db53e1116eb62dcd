// Loading the CUDA plugin that is installed beside this library. Not installed.

#ifndef OPFORGE_CLIENT_C_CUDA_PLUGIN_H_
#define OPFORGE_CLIENT_C_CUDA_PLUGIN_H_

#include "runtime/graph/graph.h"

namespace opforge::c_api {

// Loads it, unless a plugin offers GPUs already. If it finds none it is unloaded again, and the
// reason goes into the errors about devices. May throw.
void OfferCuda();

// The same if a node of the graph asks for a GPU.
void OfferCudaFor(const runtime::Graph& graph);

}  // namespace opforge::c_api

#endif  // OPFORGE_CLIENT_C_CUDA_PLUGIN_H_

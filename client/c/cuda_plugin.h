// Loading the CUDA plugin that is installed beside this library. Not installed.

#ifndef OPFORGE_CLIENT_C_CUDA_PLUGIN_H_
#define OPFORGE_CLIENT_C_CUDA_PLUGIN_H_

#include "runtime/graph/graph.h"

namespace opforge::c_api {

// Loads the CUDA plugin, unless another plugin offers GPUs already. If the plugin finds no GPU, it
// is unloaded again, and errors about devices give the reason. May throw.
void OfferCuda();

// Calls OfferCuda if a node of the graph asks for a GPU.
void OfferCudaFor(const runtime::Graph& graph);

}  // namespace opforge::c_api

#endif  // OPFORGE_CLIENT_C_CUDA_PLUGIN_H_

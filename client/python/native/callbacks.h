// Python functions that the library calls to add to a graph: gradients, and layers' forward passes.
// A callback borrows its function, and its caller must hold the GIL.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_CALLBACKS_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_CALLBACKS_H_

#include <vector>

#include "client/python/native/binding.h"

namespace opforge::python {

// None stands for an OF_Output with no node, both ways.
std::vector<OF_Output> ReadOutputs(nb::handle tensors);
nb::list FromOutputs(const OF_Output* tensors, size_t count);

// Calls `object._forward(scope, device, bottoms)`.
OF_Status* CallForward(void* object, OF_String scope, OF_String device, const OF_Output* bottoms,
                       int32_t num_bottoms, OF_Results* tops);
// Calls `object._backward(scope, device, node, inputs, outputs, output_gradients)`.
OF_Status* CallBackward(void* object, const OF_BackwardStep* step, OF_Results* gradients);

// From a dict of op names and objects for CallBackward.
std::vector<OF_GradientOverride> ReadOverrides(const nb::dict& overrides);

// As Check, but if a callback has raised an exception, that is raised again, traceback and all.
void CheckAfterCallbacks(OF_Status* failure);

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_CALLBACKS_H_

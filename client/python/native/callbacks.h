// Python functions that the library calls to add to a graph: gradients, and layers' forward passes.
// A callback borrows its function, and its caller must hold the GIL.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_CALLBACKS_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_CALLBACKS_H_

#include <vector>

#include "client/python/native/binding.h"

namespace opforge::python {

// In both directions, None corresponds to an OF_Output with no node.
std::vector<OF_Output> ReadOutputs(nb::handle tensors);
nb::list FromOutputs(const OF_Output* tensors, size_t count);

// Calls `object._forward(scope, device, bottoms)`.
OF_Status* CallForward(void* object, OF_String scope, OF_String device, const OF_Output* bottoms,
                       int32_t num_bottoms, OF_Results* tops);
// Calls `object._backward(scope, device, node, inputs, outputs, output_gradients)`.
OF_Status* CallBackward(void* object, const OF_BackwardStep* step, OF_Results* gradients);

// Reads a dict that maps op names to objects for CallBackward.
std::vector<OF_GradientOverride> ReadOverrides(const nb::dict& overrides);

// Does what Check does, but if a callback raised an exception, re-raises it with its traceback.
void CheckAfterCallbacks(OF_Status* failure);

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_CALLBACKS_H_

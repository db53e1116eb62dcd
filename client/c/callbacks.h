// Callers' functions that add to a graph, in the forms that the runtime calls. Not installed.

#ifndef OPFORGE_CLIENT_C_CALLBACKS_H_
#define OPFORGE_CLIENT_C_CALLBACKS_H_

#include <vector>

#include "client/c/handles.h"
#include "runtime/graph/gradients.h"

struct OF_Results {
  std::vector<opforge::runtime::Output>* tensors;
};

namespace opforge::c_api {

std::vector<runtime::Output> FromC(Span<OF_Output> tensors);
std::vector<OF_Output> ToC(Span<runtime::Output> tensors);

// Converts the status that a callback returned. A non-null status is a failure even if its code is
// OF_OK.
Status FromCallback(OF_Status* failure);

runtime::BackwardFunction FromC(OF_BackwardFn backward, void* user);
// Throws if an override has no function.
runtime::GradientOverrides FromC(Span<OF_GradientOverride> overrides);

}  // namespace opforge::c_api

#endif  // OPFORGE_CLIENT_C_CALLBACKS_H_

// What the C API's traces of gradients and of forward rules share.

#ifndef OPFORGE_CLIENT_C_TRACES_H_
#define OPFORGE_CLIENT_C_TRACES_H_

#include <memory>
#include <vector>

#include "client/c/handles.h"
#include "framework/binding/gradient_trace.h"

namespace opforge::c_api {

// One use of the newest version of an op, with what a caller knows of its tensors.
struct TracedUse {
  // `known_inputs` and `known_outputs` may be null.
  Status Read(const OF_Op* op, const OF_Signature* signature, const OF_KnownInput* known_inputs,
              const OF_Shape* known_outputs);

  // Returns the trace as the C API shows it, for OF_DeleteGradientTrace to free.
  OF_GradientTrace* Publish(binding::GradientTrace trace) const;

  std::shared_ptr<const host::Snapshot> ops;
  std::shared_ptr<const host::BoundOp> node;
  std::vector<binding::KnownInput> inputs;
  std::vector<PartialTensorShape> output_shapes;
};

}  // namespace opforge::c_api

#endif  // OPFORGE_CLIENT_C_TRACES_H_

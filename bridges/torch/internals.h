// Every PyTorch internal that the native code relies on, beyond the stable C functions. Each fact
// is looked up or measured by _core.connect_to_torch, which fails on a version where it does not
// hold.

#ifndef OPFORGE_BRIDGES_TORCH_INTERNALS_H_
#define OPFORGE_BRIDGES_TORCH_INTERNALS_H_

#include "bridges/torch/shim/shim.h"
#include "client/python/native/binding.h"

namespace opforge::python::torch_internals {

using bridges::torch::TorchTensor;

// Borrows the handle in a `torch.Tensor`, of any subclass. Null for any other object.
TorchTensor* Unwrap(nb::handle value);
nb::object Wrap(TorchTensor* tensor);

// Returns whether the value is a CPU tensor or parameter that needs no dispatcher layer except
// autograd.
bool IsPlain(nb::handle value);

enum class ThreadState {
  kPlain,
  kWithoutAutograd,  // As kPlain, but some of the dispatcher's layers are turned off.
  kWatched           // A mode, a transform, a tracer or autocast has to see each call.
};
ThreadState StateOfThread();

}  // namespace opforge::python::torch_internals

#endif  // OPFORGE_BRIDGES_TORCH_INTERNALS_H_

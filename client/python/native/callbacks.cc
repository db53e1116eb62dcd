#include "client/python/native/callbacks.h"

#include <exception>
#include <utility>

#include "client/python/native/handles.h"

namespace opforge::python {
namespace {

thread_local std::exception_ptr raised;

// Appends the tensors that `call` returns to `results`. An exception is kept for re-raising.
template <typename Call>
OF_Status* Answer(OF_Results* results, Call call) noexcept {
  try {
    for (const OF_Output tensor : ReadOutputs(call())) Check(OF_AppendResult(results, tensor));
    return nullptr;
  } catch (...) {
    raised = std::current_exception();
    return OF_NewStatus(OF_UNKNOWN, ToAbi("a Python function raised an exception"));
  }
}

}  // namespace

std::vector<OF_Output> ReadOutputs(nb::handle tensors) {
  std::vector<OF_Output> outputs;
  for (const nb::handle tensor : tensors) {
    outputs.push_back(tensor.is_none() ? OF_Output{} : nb::cast<OutputHandle>(tensor).output);
  }
  return outputs;
}

nb::list FromOutputs(const OF_Output* tensors, size_t count) {
  nb::list list;
  for (const OF_Output tensor : Span<OF_Output>(tensors, count)) {
    list.append(tensor.operation == nullptr ? nb::none() : nb::cast(OutputHandle{tensor}));
  }
  return list;
}

OF_Status* CallForward(void* object, OF_String scope, OF_String device, const OF_Output* bottoms,
                       int32_t num_bottoms, OF_Results* tops) {
  return Answer(tops, [&] {
    return nb::handle(static_cast<PyObject*>(object))
        .attr("_forward")(ToStr(scope), ToStr(device), FromOutputs(bottoms, num_bottoms));
  });
}

OF_Status* CallBackward(void* object, const OF_BackwardStep* step, OF_Results* gradients) {
  return Answer(gradients, [&] {
    return nb::handle(static_cast<PyObject*>(object))
        .attr("_backward")(
            ToStr(step->scope), ToStr(step->device),
            step->operation == nullptr ? nb::none() : nb::cast(NodeHandle{step->operation}),
            FromOutputs(step->inputs, step->num_inputs),
            FromOutputs(step->outputs, step->num_outputs),
            FromOutputs(step->output_gradients, step->num_outputs));
  });
}

std::vector<OF_GradientOverride> ReadOverrides(const nb::dict& overrides) {
  std::vector<OF_GradientOverride> read;
  for (const auto item : overrides) {
    read.push_back({TextOf(item.first), CallBackward, item.second.ptr()});
  }
  return read;
}

void CheckAfterCallbacks(OF_Status* failure) {
  if (raised == nullptr) return Check(failure);
  OF_DeleteStatus(failure);
  std::rethrow_exception(std::exchange(raised, nullptr));
}

}  // namespace opforge::python

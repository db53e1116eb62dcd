#include "client/c/callbacks.h"

OF_Status* OF_AppendResult(OF_Results* results, OF_Output tensor) {
  using namespace opforge::c_api;
  return Guard([&] {
    Required(results, "results").tensors->push_back(FromC(tensor));
    return opforge::OkStatus();
  });
}

namespace opforge::c_api {

std::vector<runtime::Output> FromC(Span<OF_Output> tensors) {
  std::vector<runtime::Output> converted;
  for (OF_Output tensor : tensors) converted.push_back(FromC(tensor));
  return converted;
}

std::vector<OF_Output> ToC(Span<runtime::Output> tensors) {
  std::vector<OF_Output> converted;
  for (runtime::Output tensor : tensors) converted.push_back(ToC(tensor));
  return converted;
}

Status FromCallback(OF_Status* failure) {
  Status status = Status::Adopt(failure);
  if (!status.ok() && status.code() == error::OK) return errors::Unknown(status.message());
  return status;
}

runtime::BackwardFunction FromC(OF_BackwardFn backward, void* user) {
  return [=](const runtime::BackwardStep& step, std::vector<runtime::Output>* gradients) {
    const std::vector<OF_Output> inputs = ToC(step.inputs), outputs = ToC(step.outputs),
                                 output_gradients = ToC(step.output_gradients);
    const OF_BackwardStep given = {sizeof(given),
                                   static_cast<int32_t>(inputs.size()),
                                   static_cast<int32_t>(outputs.size()),
                                   ToC(step.node),
                                   ToAbi(step.scope),
                                   ToAbi(step.device),
                                   inputs.data(),
                                   outputs.data(),
                                   output_gradients.data(),
                                   step.needs_gradient.data()};
    OF_Results results = {gradients};
    return FromCallback(backward(user, &given, &results));
  };
}

runtime::GradientOverrides FromC(Span<OF_GradientOverride> overrides) {
  runtime::GradientOverrides functions;
  for (const OF_GradientOverride& given : overrides) {
    Required(given.backward, "backward");
    functions[std::string(View(given.op))] = FromC(given.backward, given.user);
  }
  return functions;
}

}  // namespace opforge::c_api

// Telling ONNX Runtime that a mutable input's memory may be given to its new value.

#ifndef OPFORGE_BRIDGES_ONNXRUNTIME_IN_PLACE_H_
#define OPFORGE_BRIDGES_ONNXRUNTIME_IN_PLACE_H_

#include "bridges/onnxruntime/api.h"
#include "bridges/onnxruntime/formals.h"

namespace opforge::bridges::ort {

// Does nothing before ONNX Runtime 1.18, which then copies. Call it only while registering.
void AllowInPlace(const InPlace& places, OrtCustomOp* op);

}  // namespace opforge::bridges::ort

#endif  // OPFORGE_BRIDGES_ONNXRUNTIME_IN_PLACE_H_

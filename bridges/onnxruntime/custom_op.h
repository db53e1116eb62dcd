// CustomOp: one overload of an op, as the table of callbacks that ONNX Runtime takes.

#ifndef OPFORGE_BRIDGES_ONNXRUNTIME_CUSTOM_OP_H_
#define OPFORGE_BRIDGES_ONNXRUNTIME_CUSTOM_OP_H_

#include <string>

#include "bridges/onnxruntime/api.h"
#include "bridges/onnxruntime/formals.h"

namespace opforge::bridges::ort {

// A CustomOp looks up its op by name while a session is created. So a new session gets the op's
// latest version, and an existing session keeps the version that it has.
struct CustomOp : OrtCustomOp {
  CustomOp(std::string op_name, Overload op_overload);

  const std::string name;
  const Overload overload;
};

}  // namespace opforge::bridges::ort

#endif  // OPFORGE_BRIDGES_ONNXRUNTIME_CUSTOM_OP_H_

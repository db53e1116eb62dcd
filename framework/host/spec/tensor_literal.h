// Shapes and tensors as defaults, in the text form of TensorFlow's protocol buffers.

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_TENSOR_LITERAL_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_TENSOR_LITERAL_H_

#include "framework/host/spec/scanner.h"
#include "opforge/base/tensor.h"

namespace opforge::host {

// As in "{ dim { size: 2 } dim { size: -1 } }" or "{ unknown_rank: true }".
PartialTensorShape ReadShape(Scanner& scanner);

// As in "{ dtype: DT_INT32 tensor_shape { dim { size: 2 } } int_val: [1, 2] }". The last value
// fills the elements that are left; with no value they are zero.
Tensor ReadTensor(Scanner& scanner);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_TENSOR_LITERAL_H_

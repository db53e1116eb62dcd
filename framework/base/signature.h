// Signature: the input types and attrs of one use of an op. Clients, bridges and the host share it.

#ifndef OPFORGE_BASE_SIGNATURE_H_
#define OPFORGE_BASE_SIGNATURE_H_

#include <cstdint>
#include <vector>

#include "opforge/base/attr_value.h"
#include "opforge/base/data_type.h"

namespace opforge::detail {

struct Signature {
  // Starts the next input argument, which has no tensor yet.
  void AddArgument() { argument_sizes.push_back(0); }
  // Adds a tensor to the last argument.
  void AddTensor(DataType dtype) {
    ++argument_sizes.back();
    input_types.push_back(dtype);
  }

  std::vector<int32_t> argument_sizes;  // The number of tensors in each input argument.
  std::vector<DataType> input_types;    // The element type of each input tensor.
  // Attrs that the inputs decide, or that have defaults, may be left out. An attr whose name starts
  // with "_" is a note for the runtime, which no op declares.
  AttrList attrs;
};

}  // namespace opforge::detail

#endif  // OPFORGE_BASE_SIGNATURE_H_

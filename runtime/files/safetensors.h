// The safetensors format: the length of a JSON header, the header, and each tensor's elements.

#ifndef OPFORGE_RUNTIME_FILES_SAFETENSORS_H_
#define OPFORGE_RUNTIME_FILES_SAFETENSORS_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "opforge/base/data_type.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor_shape.h"

namespace opforge::runtime {

// A tensor in a file. Its elements are borrowed, and need not be aligned.
struct StoredTensor {
  DataType dtype = DT_INVALID;  // DT_INVALID if OpForge lacks the stored type.
  TensorShape shape;
  std::string_view elements;
};

using StoredTensors = std::map<std::string, StoredTensor>;

// Decodes untrusted bytes, and checks the whole header against their length. Reads no element.
Status DecodeSafetensors(std::string_view bytes, StoredTensors* tensors);

// The file is `*head` followed by each of `*tail`. The tensors' names must be valid node names,
// which need no JSON escapes.
Status EncodeSafetensors(const StoredTensors& tensors, std::string* head,
                         std::vector<std::string_view>* tail);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_SAFETENSORS_H_

// Attr values, and the shapes and tensors in them, to and from their messages.

#ifndef OPFORGE_RUNTIME_FILES_PROTOBUF_VALUES_H_
#define OPFORGE_RUNTIME_FILES_PROTOBUF_VALUES_H_

#include <cstdint>

#include "opforge/base/attr_value.h"
#include "runtime/files/graph_file.h"
#include "runtime/files/protobuf/graph_def.pb.h"

namespace opforge::runtime {

// Reads the values of one file. Throws an Error, which is UNIMPLEMENTED for a sound value of a kind
// that OpForge lacks.
class ValueReader {
 public:
  AttrValue Read(const graph_def::Value& value);

 private:
  AttrValue ReadList(const graph_def::Value::List& list);
  Tensor ReadTensor(const graph_def::Tensor& tensor);
  Tensor ReadStrings(const graph_def::Tensor& tensor, DataType dtype, const TensorShape& shape);
  template <typename Part, typename Values>
  Tensor ReadElements(const Values& values, DataType dtype, const TensorShape& shape);
  // Checks that `given` elements can be repeated to fill `shape`, before any memory is allocated.
  void AllowRepeats(int64_t given, const TensorShape& shape, int64_t bytes_each);

  int64_t repeatable_bytes_ = GraphFile::kMaxRepeatedBytes;
};

void WriteValue(const AttrValue& value, graph_def::Value* message);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_PROTOBUF_VALUES_H_

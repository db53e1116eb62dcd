// Message: reads fields from a serialized protocol buffer.
//
// TensorFlow's C API gives a kernel its op's name and its partial shapes only inside a NodeDef, and
// a protobuf library of ours would clash with the one that TensorFlow carries.

#ifndef OPFORGE_BRIDGES_TENSORFLOW_MESSAGE_H_
#define OPFORGE_BRIDGES_TENSORFLOW_MESSAGE_H_

#include <cstdint>
#include <string_view>
#include <vector>

namespace opforge::bridges::tf {

// A Message borrows its bytes. Each method returns all the values of a field, whether or not the
// field is repeated or packed, and throws if the bytes are malformed.
class Message {
 public:
  explicit Message(std::string_view bytes) : bytes_(bytes) {}

  std::vector<int64_t> Ints(int field) const;
  std::vector<float> Floats(int field) const;
  std::vector<std::string_view> Strings(int field) const;  // Also reads nested messages.

  // Int and String read a field that is not repeated, and may be absent.
  int64_t Int(int field) const;
  std::string_view String(int field) const;

 private:
  std::string_view bytes_;
};

}  // namespace opforge::bridges::tf

#endif  // OPFORGE_BRIDGES_TENSORFLOW_MESSAGE_H_

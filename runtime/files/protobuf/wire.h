// Protobuf's two encodings, as the readers of graphs and of SavedModels both need them.

#ifndef OPFORGE_RUNTIME_FILES_PROTOBUF_WIRE_H_
#define OPFORGE_RUNTIME_FILES_PROTOBUF_WIRE_H_

#include <google/protobuf/message.h>

#include <cstdint>
#include <string_view>

#include "opforge/base/status.h"

namespace opforge::runtime {

// One field of a binary message.
struct Field {
  uint32_t number = 0;
  std::string_view content;

  bool ParseInto(google::protobuf::Message* message) const {
    return message->ParseFromArray(content.data(), static_cast<int>(content.size()));
  }
};

// Takes a field off the front of `bytes`, or says how they are faulty. A number has no content.
const char* TakeField(std::string_view* bytes, Field* field);

// Counts the fields with this number, up to the first fault.
size_t CountFields(std::string_view bytes, uint32_t number);

// Fails if a file of this size is more than protobuf can read.
Status CheckFileSize(size_t size);

bool IsText(std::string_view bytes);

// Fails if the text opens more messages than a file may have nodes, counting those that have one
// of `names` and lie within at most `depth` others. This needs none of the memory of a parse.
Status CheckTextNodeCount(std::string_view text, std::initializer_list<std::string_view> names,
                          int depth);

enum class UnknownFields { kRefuse, kSkip };

// `what` is for a failure, as in "a graph". An ignored part may always hold unknown fields.
Status ParseText(std::string_view text, std::string_view what, UnknownFields unknown,
                 google::protobuf::Message* message);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_PROTOBUF_WIRE_H_

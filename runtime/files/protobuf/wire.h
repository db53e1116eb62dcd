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

// Removes a field from the front of `bytes`. Returns null, or a description of the fault. A numeric
// field gets no `content`.
const char* TakeField(std::string_view* bytes, Field* field);

// Counts the fields with this number, up to the first fault.
size_t CountFields(std::string_view bytes, uint32_t number);

// Fails if a file of this size is more than protobuf can read.
Status CheckFileSize(size_t size);

bool IsText(std::string_view bytes);

// Fails if the text has more messages than a file may have nodes. A message counts if it has one of
// `names` and is nested at most `depth` deep. The check avoids the memory that parsing needs.
Status CheckTextNodeCount(std::string_view text, std::initializer_list<std::string_view> names,
                          int depth);

enum class UnknownFields { kRefuse, kSkip };

// `what` names the content in an error, as in "a graph". Unknown fields are always allowed in the
// parts that OpForge ignores.
Status ParseText(std::string_view text, std::string_view what, UnknownFields unknown,
                 google::protobuf::Message* message);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_PROTOBUF_WIRE_H_

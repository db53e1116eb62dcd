// A Message as frames of a Stream: its envelope, and then the chunks of its large tensors. The
// largest take the stream's Bypass, if that is enabled.

#ifndef OPFORGE_DISTRIBUTED_TRANSPORT_FRAMES_H_
#define OPFORGE_DISTRIBUTED_TRANSPORT_FRAMES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "distributed/transport/bypass.h"
#include "distributed/transport/link.h"
#include "distributed/transport/stream.h"

namespace opforge::distributed {

// Returns false if the stream has ended. Throws if there is no memory, or if the bypass fails.
bool WriteMessage(Message message, Stream* stream, Bypass* bypass);

// Trusts nothing that it reads.
class MessageReader {
 public:
  MessageReader(Stream* stream, Bypass* bypass, int64_t max_bytes)
      : stream_(stream), bypass_(bypass), max_bytes_(max_bytes) {}

  // Nothing once the stream has ended. Throws an Error for what is not a message. A message whose
  // tensors are unsound or too large comes without them, and with a failure.
  std::optional<Message> Next();

 private:
  // Takes memory for the elements as they are on the wire.
  Status Allocate(const wire::Tensor& head, int64_t* room, Tensor* elements) const;
  // `to` may be null, to pass them over.
  bool ReadChunks(uint64_t bytes, char* to);

  Stream* const stream_;
  Bypass* const bypass_;
  const int64_t max_bytes_;
  std::vector<std::string_view> pieces_;
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_TRANSPORT_FRAMES_H_

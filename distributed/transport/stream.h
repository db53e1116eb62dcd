// Stream: frames of bytes, both ways and in order, between two processes. grpc.cc implements all of
// this header, and is the only source that knows gRPC.

#ifndef OPFORGE_DISTRIBUTED_TRANSPORT_STREAM_H_
#define OPFORGE_DISTRIBUTED_TRANSPORT_STREAM_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "distributed/transport/address.h"
#include "opforge/base/status.h"

namespace opforge::distributed {

// One thread may read while another writes. Both fail within seconds if the other end dies or
// freezes; but an end is taken to be frozen unless it keeps reading.
class Stream {
 public:
  // Sends `head` and `body` as one frame. If `owner` is not null, it keeps `body` alive and
  // unchanged, and no copy is made.
  virtual bool Write(std::string_view head, std::string_view body, OF_Buffer* owner) = 0;
  // Gives the next frame in pieces, which are good until the next call.
  virtual bool Read(std::vector<std::string_view>* pieces) = 0;
  // The other end's address, as in "ipv4:127.0.0.1:40000".
  virtual std::string Peer() const = 0;
  // Makes Read and Write fail from now on. Any thread may call it.
  virtual void Cancel() = 0;

 protected:
  ~Stream() = default;
};

// Uses a stream until it returns. A listener passes its failure on to the end that dialled.
using Conversation = std::function<Status(Stream* stream)>;

// Holds one conversation on this thread, and says why it ended. Waits a few seconds for a listener
// that is still starting, but never connects a second time.
Status DialStream(const Address& address, const std::optional<Tls>& tls,
                  const Conversation& conversation);

// Holds each conversation on a thread of its own, and answers gRPC's health checks. Its destructor
// cancels all conversations and waits for them.
class Listener {
 public:
  static Status Start(const Address& address, const std::optional<Tls>& tls, int max_streams,
                      Conversation conversation, std::unique_ptr<Listener>* listener);

  virtual ~Listener() = default;
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_TRANSPORT_STREAM_H_

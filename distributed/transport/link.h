// Link: messages with tensors, both ways and in order. Every tensor that leaves a process goes
// through Link::Send.

#ifndef OPFORGE_DISTRIBUTED_TRANSPORT_LINK_H_
#define OPFORGE_DISTRIBUTED_TRANSPORT_LINK_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "distributed/fabric.h"
#include "distributed/transport/stream.h"
#include "distributed/wire.pb.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor.h"

namespace opforge::distributed {

struct Message {
  // What a request came to, or why the tensors of a message could not be taken in.
  Status failure() const;
  void Fail(const Status& status);

  wire::Envelope envelope;
  std::vector<Tensor> tensors;  // In the CPU's memory, with strings in the ABI's form.
};

// Safe to use from many threads.
class Link {
 public:
  virtual ~Link() = default;

  // Waits while the other end has no room. After false, the link is closed.
  virtual bool Send(Message message) = 0;
  virtual void Close() = 0;

  // Sends `answer`, or only `status` if that is a failure.
  void Answer(uint64_t call, const Status& status, Message answer = {});
};

// One end of a link, which keeps it alive until it is closed. Safe to call from many threads.
class Receiver {
 public:
  virtual ~Receiver() = default;

  // Must not wait for a later message. A failure closes the link.
  virtual Status Receive(Message message) = 0;
  virtual void Closed(const Status& why) = 0;  // Once.
};

// The failure for a message that its receiver has no use for.
Status Unexpected(const Message& message);

// Takes the first message of a link, and provides the receiver of the rest.
using Accept = std::function<Status(const wire::Envelope& greeting, std::shared_ptr<Link> link,
                                    std::shared_ptr<Receiver>* receiver)>;

// Returns at once. Sends wait for the connection, and `receiver` hears if there can be none.
// Large tensors go over `fabric`, unless it is null.
std::shared_ptr<Link> Dial(const Address& address, const std::optional<Tls>& tls,
                           std::shared_ptr<Receiver> receiver,
                           std::shared_ptr<Fabric> fabric = nullptr);

// The other end of Dial. Returns when the link is closed. `fabric` is used only with another task,
// and only once `accept` has taken its greeting.
Status Serve(Stream* stream, const Accept& accept, int64_t max_message_bytes,
             const std::shared_ptr<Fabric>& fabric);

// Within this process. Each message is received on the thread that sends it, with no copy.
std::shared_ptr<Link> DialLocally(Accept accept, std::shared_ptr<Receiver> receiver);

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_TRANSPORT_LINK_H_

// Fabric: a way for large tensors to pass between tasks beside gRPC. libopforge_ucx.so implements
// it, and is opened for the first server that asks for UCX. C++ types cross here, so all the
// libraries must be of one release.

#ifndef OPFORGE_DISTRIBUTED_FABRIC_H_
#define OPFORGE_DISTRIBUTED_FABRIC_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "opforge/base/status.h"

namespace opforge::distributed {

// A channel carries blocks of bytes one way, in order. One thread at a time may use each end. A
// failure is for good, and no call touches its memory once it has returned.
class Channel {
 public:
  virtual ~Channel() = default;

  // Waits for the other end to receive the block, for as long as that takes.
  virtual Status Send(std::string_view block) = 0;
  // Takes the next block, which must have `size` bytes. It fails if nothing comes for a few
  // seconds. The bytes may be wrong unless the other end's Send succeeds too: a sender that has
  // given up reuses its memory, and the receiver may still read that.
  virtual Status Receive(char* block, size_t size) = 0;
  // Makes the call that is under way fail, and all later ones. Any thread may call it.
  virtual void Cancel() = 0;
};

// It is safe to use from many threads, and must outlive its channels.
class Fabric {
 public:
  virtual ~Fabric() = default;

  // Makes a channel's sending end. Only whoever is given the `invitation` can make its other end.
  virtual Status Invite(std::unique_ptr<Channel>* sender, std::string* invitation) = 0;
  virtual Status Join(std::string_view invitation, std::unique_ptr<Channel>* receiver) = 0;
  // Waits until every channel has been cancelled or has failed, and refuses new ones.
  virtual void Close() = 0;
};

// Says whom the task's gRPC server lets in, since its fabric must be open to nobody else.
struct FabricOptions {
  std::string host;  // This is the task's own, from the cluster's file.
  bool is_loopback = false;
  bool admits_other_users = false;
};

struct FabricLibrary {
  const char* release;
  Status (*new_fabric)(const FabricOptions& options, std::shared_ptr<Fabric>* fabric);
};

// This is the one symbol of libopforge_ucx.so.
extern "C" const FabricLibrary opforge_ucx_library;

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_FABRIC_H_

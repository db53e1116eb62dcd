// Bypass: takes the elements of one stream's large tensors over a Fabric, in both directions.
//
// The stream still carries each envelope, and a short frame after each block, by which the sender
// vouches for that block. So only a peer that gRPC has let in is ever invited, order is kept, and
// the stream's reader goes on answering pings.

#ifndef OPFORGE_DISTRIBUTED_TRANSPORT_BYPASS_H_
#define OPFORGE_DISTRIBUTED_TRANSPORT_BYPASS_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "distributed/fabric.h"
#include "distributed/transport/stream.h"

namespace opforge::distributed {

// One thread may write while another reads. Each direction's channel is made when it is first
// needed. A failure of the fabric is thrown as an Error, after which the stream must be ended.
class Bypass {
 public:
  // Until this is called with a fabric, the bypass carries nothing and refuses invitations.
  void Enable(std::shared_ptr<Fabric> fabric);
  bool Carries(uint64_t bytes) const;

  // Returns what the other end must Join before the next Write. It is empty after the first time.
  std::string Invite();
  void Join(std::string_view invitation);

  // Both return false if the stream has ended. `to` may be null, to pass the bytes over.
  bool Write(std::string_view bytes, Stream* stream);
  bool Read(uint64_t bytes, char* to, Stream* stream);

  // Ends the transfers that are under way, and all later ones. Any thread may call it.
  void Cancel();

 private:
  std::shared_ptr<Fabric> fabric() const;
  void Keep(std::unique_ptr<Channel> channel, std::unique_ptr<Channel>* place);
  // Returns whether `status` is OK. It throws that, unless the bypass was cancelled.
  bool Passed(const Status& status) const;

  mutable std::mutex mutex_;
  std::shared_ptr<Fabric> fabric_;
  bool is_cancelled_ = false;
  // Each is set once, under the mutex, by the thread that uses it.
  std::unique_ptr<Channel> sender_, receiver_;
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_TRANSPORT_BYPASS_H_

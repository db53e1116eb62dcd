// Endpoint: one end of a connection over UCX, whose calls wait for their results. Each has a UCX
// worker of its own, because only destroying that is sure to end a transfer with a frozen peer.

#ifndef OPFORGE_DISTRIBUTED_UCX_ENDPOINT_H_
#define OPFORGE_DISTRIBUTED_UCX_ENDPOINT_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "distributed/ucx/context.h"

namespace opforge::distributed::ucx {

// Other threads reach the thread of an endpoint through this.
class Doorbell {
 public:
  Doorbell();  // Throws an Error if the process has no file descriptor left.
  Doorbell(const Doorbell&) = delete;
  Doorbell& operator=(const Doorbell&) = delete;
  ~Doorbell();

  void Ring() const;
  // Returns when the bell has rung, when `other` is readable, or after so long.
  void Wait(int other, std::chrono::milliseconds at_most) const;

  std::atomic<bool> is_cancelled = false;

 private:
  const int descriptor_;
};

// Says whether a call gives up once nothing has moved for a few seconds.
enum class Patience { kLimited, kEndless };

// One thread makes, uses and destroys it. After a failure, UCX may use the memory of the call that
// failed until the endpoint is destroyed.
class Endpoint {
 public:
  Endpoint(Context* context, const Doorbell* bell) : context_(context), bell_(bell) {}
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  ~Endpoint();

  Status Open();
  const std::string& address() const { return address_; }
  Status Connect(std::string_view address);

  Status Send(ucp_tag_t tag, std::string_view bytes, Patience patience);
  // The message may be shorter than `size`.
  Status Receive(ucp_tag_t tag, char* bytes, size_t size, Patience patience);
  // Waits until all has gone out, including what UCX sends by itself.
  Status Flush();

  // Lets UCX answer the peer until `is_done` holds, which is asked whenever the bell rings.
  Status ServeUntil(const std::function<bool()>& is_done, Patience patience);

 private:
  Status Await(ucs_status_ptr_t request, Patience patience, std::string_view what);
  void Abandon();

  Context* const context_;
  const Doorbell* const bell_;
  ucp_worker_h worker_ = nullptr;
  int events_ = -1;
  std::string address_;
  ucp_ep_h peer_ = nullptr;
  ucs_status_t peer_status_ = UCS_OK;
  void* request_ = nullptr;  // This is set while one is under way, and after it was given up.
};

}  // namespace opforge::distributed::ucx

#endif  // OPFORGE_DISTRIBUTED_UCX_ENDPOINT_H_

#include "distributed/ucx/endpoint.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <iterator>
#include <thread>
#include <utility>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::distributed::ucx {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

// A peer gets as long as gRPC gives it to answer a ping.
constexpr std::chrono::seconds kStallTime{3};
// UCX cannot wake a process through shared memory across network namespaces, so sleep is limited.
constexpr milliseconds kSleepInTransfer{5}, kSleepWhenIdle{1000};
constexpr milliseconds kTimeToAbandon{200};

}  // namespace

Doorbell::Doorbell() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (descriptor_ < 0)
    throw Error(errors::ResourceExhausted("cannot open a channel: ", std::strerror(errno)));
}

Doorbell::~Doorbell() { close(descriptor_); }

void Doorbell::Ring() const { eventfd_write(descriptor_, 1); }

void Doorbell::Wait(int other, milliseconds at_most) const {
  pollfd watched[] = {{descriptor_, POLLIN, 0}, {other, POLLIN, 0}};
  poll(watched, std::size(watched), static_cast<int>(at_most.count()));
  if (eventfd_t rings = 0; watched[0].revents != 0) eventfd_read(descriptor_, &rings);
}

Endpoint::~Endpoint() {
  if (worker_ == nullptr) return;
  Abandon();
  context_->DeleteWorker(worker_);
}

// Ends the connection and the request without the peer's help. UCX reclaims what is left with the
// worker, but warns of it.
void Endpoint::Abandon() {
  ucs_status_ptr_t closing = nullptr;
  if (peer_ != nullptr) {
    ucp_request_param_t param = {};
    param.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
    param.flags = UCP_EP_CLOSE_FLAG_FORCE;
    closing = Api().ucp_ep_close_nbx(peer_, &param);
  }
  if (request_ != nullptr) Api().ucp_request_cancel(worker_, request_);
  const Clock::time_point deadline = Clock::now() + kTimeToAbandon;
  for (void* request : {closing, request_}) {
    if (!UCS_PTR_IS_PTR(request)) continue;
    while (Api().ucp_request_check_status(request) == UCS_INPROGRESS && Clock::now() < deadline) {
      if (Api().ucp_worker_progress(worker_) == 0) std::this_thread::sleep_for(milliseconds(1));
    }
    Api().ucp_request_free(request);
  }
}

Status Endpoint::Open() {
  OPFORGE_RETURN_IF_ERROR(context_->NewWorker(&worker_));
  OPFORGE_RETURN_IF_ERROR(Check(Api().ucp_worker_get_efd(worker_, &events_), "wait for events"));
  ucp_address_t* address = nullptr;
  size_t size = 0;
  OPFORGE_RETURN_IF_ERROR(
      Check(Api().ucp_worker_get_address(worker_, &address, &size), "give its address"));
  address_.assign(reinterpret_cast<const char*>(address), size);
  Api().ucp_worker_release_address(worker_, address);
  return OkStatus();
}

Status Endpoint::Connect(std::string_view address) {
  ucp_ep_params_t params = {};
  params.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                      UCP_EP_PARAM_FIELD_ERR_HANDLER;
  params.address = reinterpret_cast<const ucp_address_t*>(address.data());
  params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
  params.err_handler.arg = &peer_status_;
  params.err_handler.cb = [](void* peer_status, ucp_ep_h /*peer*/, ucs_status_t status) {
    *static_cast<ucs_status_t*>(peer_status) = status;
  };
  ucp_ep_h peer = nullptr;
  const Status status =
      Check(Api().ucp_ep_create(worker_, &params, &peer), "connect the two tasks");
  if (!status.ok()) {
    return errors::Unavailable(status.message(),
                               ". Do both have a transport of UCX_TLS in common, ",
                               "and the same choice of --insecure?");
  }
  peer_ = peer;
  return OkStatus();
}

Status Endpoint::Send(ucp_tag_t tag, std::string_view bytes, Patience patience) {
  const ucp_request_param_t param = {};
  return Await(Api().ucp_tag_send_nbx(peer_, bytes.data(), bytes.size(), tag, &param), patience,
               "send");
}

Status Endpoint::Receive(ucp_tag_t tag, char* bytes, size_t size, Patience patience) {
  const ucp_request_param_t param = {};
  return Await(Api().ucp_tag_recv_nbx(worker_, bytes, size, tag, ~ucp_tag_t{0}, &param), patience,
               "receive");
}

Status Endpoint::Flush() {
  const ucp_request_param_t param = {};
  return Await(Api().ucp_worker_flush_nbx(worker_, &param), Patience::kLimited, "answer");
}

Status Endpoint::Await(ucs_status_ptr_t request, Patience patience, std::string_view what) {
  if (!UCS_PTR_IS_PTR(request)) return Check(UCS_PTR_STATUS(request), what);
  request_ = request;
  ucs_status_t result = UCS_INPROGRESS;
  const auto is_done = [&] {
    return (result = Api().ucp_request_check_status(request)) != UCS_INPROGRESS;
  };
  OPFORGE_RETURN_IF_ERROR(ServeUntil(is_done, patience));
  Api().ucp_request_free(std::exchange(request_, nullptr));
  return Check(result, what);
}

Status Endpoint::ServeUntil(const std::function<bool()>& is_done, Patience patience) {
  for (Clock::time_point moved = Clock::now(); !is_done();) {
    if (bell_->is_cancelled) return errors::Cancelled("the channel was closed");
    OPFORGE_RETURN_IF_ERROR(Check(peer_status_, "reach the other task"));
    if (Api().ucp_worker_progress(worker_) != 0) {
      moved = Clock::now();
    } else if (is_done()) {
      break;
    } else if (patience == Patience::kLimited && Clock::now() - moved > kStallTime) {
      return errors::Unavailable("nothing has come over UCX for ", kStallTime.count(), " s");
    } else if (const ucs_status_t armed = Api().ucp_worker_arm(worker_); armed == UCS_ERR_BUSY) {
      std::this_thread::yield();
    } else {
      OPFORGE_RETURN_IF_ERROR(Check(armed, "wait for events"));
      bell_->Wait(events_, request_ != nullptr ? kSleepInTransfer : kSleepWhenIdle);
    }
  }
  return OkStatus();
}

}  // namespace opforge::distributed::ucx

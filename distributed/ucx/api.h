// UCX's functions, from the libucp.so.0 that the machine has. UCX is neither linked nor bundled,
// because it must match the machine's network drivers.

#ifndef OPFORGE_DISTRIBUTED_UCX_API_H_
#define OPFORGE_DISTRIBUTED_UCX_API_H_

#include <ucp/api/ucp.h>

#include <string_view>

#include "opforge/base/status.h"

#define OPFORGE_FOR_EACH_UCX_FUNCTION(X) \
  X(ucp_cleanup)                         \
  X(ucp_config_modify)                   \
  X(ucp_config_read)                     \
  X(ucp_config_release)                  \
  X(ucp_ep_close_nbx)                    \
  X(ucp_ep_create)                       \
  X(ucp_get_version)                     \
  X(ucp_init_version)                    \
  X(ucp_request_cancel)                  \
  X(ucp_request_check_status)            \
  X(ucp_request_free)                    \
  X(ucp_tag_recv_nbx)                    \
  X(ucp_tag_send_nbx)                    \
  X(ucp_worker_arm)                      \
  X(ucp_worker_create)                   \
  X(ucp_worker_destroy)                  \
  X(ucp_worker_flush_nbx)                \
  X(ucp_worker_get_address)              \
  X(ucp_worker_get_efd)                  \
  X(ucp_worker_progress)                 \
  X(ucp_worker_release_address)          \
  X(ucs_status_string)

namespace opforge::distributed::ucx {

struct Functions {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define OPFORGE_DECLARE(name) decltype(&::name) name = nullptr;
  OPFORGE_FOR_EACH_UCX_FUNCTION(OPFORGE_DECLARE)
#undef OPFORGE_DECLARE
  unsigned major = 0, minor = 0;  // These are of the release that was found.
};

// Opens UCX on first use. It throws an Error if it cannot, and tries again on the next call.
const Functions& Api();

// Returns OK, or else an error that says that UCX cannot do `what`.
Status Check(ucs_status_t status, std::string_view what);

}  // namespace opforge::distributed::ucx

#endif  // OPFORGE_DISTRIBUTED_UCX_API_H_

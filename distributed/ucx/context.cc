#include "distributed/ucx/context.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "distributed/ucx/reach.h"
#include "opforge/base/errors.h"

namespace opforge::distributed::ucx {
namespace {

using Setting = std::pair<const char*, std::string>;

// From this release on, the setting of a transport is named with that transport's prefix.
constexpr std::pair<unsigned, unsigned> kPrefixedRelease = {1, 17};

Status Configure(const Reach& reach, ucp_config_t* config) {
  std::vector<Setting> settings = {
      {"TLS", reach.transports},
      {"NET_DEVICES", reach.devices},
      // The receiver fetches each block from the sender's registered memory. So nothing is copied
      // on the way, and no peer writes to memory that a receiver has stopped waiting for.
      {"RNDV_SCHEME", "get_zcopy"},
      {"RNDV_THRESH", "64K"},
  };
  // An endpoint that must survive its peer uses neither shared memory nor cma unless it is told to.
  // UCX warns of a setting for a transport that is not in use.
  if (UserAllowsSharedMemory()) {
    settings.emplace_back("MM_ERROR_HANDLING", "y");
    // By default each worker takes over 4 MiB of /dev/shm, which is small in a container.
    settings.emplace_back("MM_RX_BUFS_GROW", "80");
  }
  if (UserAllowsCma()) {
    const bool is_prefixed = std::pair(Api().major, Api().minor) >= kPrefixedRelease;
    settings.emplace_back(is_prefixed ? "CMA_MEMORY_INVALIDATE" : "MEMORY_INVALIDATE", "y");
  }
  for (const auto& [name, value] : settings) {
    if (value.empty()) continue;
    OPFORGE_RETURN_IF_ERROR(Check(Api().ucp_config_modify(config, name, value.c_str()),
                                  StrCat("set UCX_", name, " to ", value)));
  }
  return OkStatus();
}

}  // namespace

Status Context::Open(const FabricOptions& options) {
  Reach reach;
  OPFORGE_RETURN_IF_ERROR(ChooseReach(options, &reach));
  ucp_config_t* config = nullptr;
  OPFORGE_RETURN_IF_ERROR(
      Check(Api().ucp_config_read(nullptr, nullptr, &config), "read its UCX_* variables"));
  const std::unique_ptr<ucp_config_t, void (*)(ucp_config_t*)> owner(config,
                                                                     Api().ucp_config_release);
  OPFORGE_RETURN_IF_ERROR(Configure(reach, config));

  ucp_params_t params = {};
  params.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED;
  params.features = UCP_FEATURE_TAG | UCP_FEATURE_WAKEUP;
  params.mt_workers_shared = 1;
  return Check(Api().ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &params, config, &context_),
               "start with the transports of UCX_TLS and the devices of UCX_NET_DEVICES");
}

void Context::Close() {
  std::unique_lock lock(mutex_);
  deleted_.wait(lock, [&] { return workers_ == 0; });
  if (context_ != nullptr) Api().ucp_cleanup(std::exchange(context_, nullptr));
}

Status Context::NewWorker(ucp_worker_h* worker) {
  ucp_worker_params_t params = {};
  params.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  params.thread_mode = UCS_THREAD_MODE_SINGLE;
  const std::lock_guard lock(mutex_);
  if (context_ == nullptr) return errors::Cancelled("the server has stopped");
  OPFORGE_RETURN_IF_ERROR(
      Check(Api().ucp_worker_create(context_, &params, worker), "make a worker"));
  ++workers_;
  return OkStatus();
}

void Context::DeleteWorker(ucp_worker_h worker) {
  const std::lock_guard lock(mutex_);
  Api().ucp_worker_destroy(worker);
  --workers_;
  deleted_.notify_all();
}

}  // namespace opforge::distributed::ucx

#include "distributed/server.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "distributed/forks.h"
#include "distributed/master/master_session.h"
#include "distributed/target.h"
#include "distributed/task.h"
#include "distributed/transport/local_user.h"
#include "distributed/worker/worker_session.h"
#include "opforge/base/errors.h"

namespace opforge::distributed {
namespace {

// For health checks, and for refusing sessions with a reason.
constexpr int64_t kSpareStreams = 64;

Status CheckRelease(const wire::OpenSession& request) {
  if (request.release() == OPFORGE_VERSION) return OkStatus();
  return errors::FailedPrecondition("it runs OpForge " OPFORGE_VERSION ", but was called by '",
                                    request.release().substr(0, 40),
                                    "'. Use one release in the whole cluster");
}

Status Greet(const std::shared_ptr<Task>& task, const wire::Envelope& greeting,
             std::shared_ptr<Link> link, std::shared_ptr<Receiver>* receiver) {
  switch (greeting.body_case()) {
    case wire::Envelope::kOpenSession:
      OPFORGE_RETURN_IF_ERROR(CheckRelease(greeting.open_session()));
      return MasterSession::Open(task, greeting, std::move(link), receiver);
    case wire::Envelope::kOpenWorker:
      OPFORGE_RETURN_IF_ERROR(CheckRelease(greeting.open_worker().options()));
      return WorkerSession::Open(task, greeting, std::move(link), receiver);
    case wire::Envelope::kOpenPeer:
      return WorkerSession::OpenPeer(task.get(), greeting.open_peer(), receiver);
    default:
      return errors::InvalidArgument("the first message must open a session");
  }
}

class TaskServer final : public Server {
 public:
  ~TaskServer() override {
    if (!CheckNotForked().ok()) {
      std::ignore = listener_.release();  // The parent is serving on it.
      return;
    }
    listener_.reset();
    task_->sessions.WaitUntilEmpty();  // For kernels that are running still.
    if (task_->fabric != nullptr) task_->fabric->Close();
  }

  Status Start(const host::Registry* ops, const ServerOptions& options) {
    task_->ops = ops;
    task_->options = options;
    OPFORGE_RETURN_IF_ERROR(ClusterSpec::Parse(options.cluster, &task_->cluster));
    OPFORGE_RETURN_IF_ERROR(task_->cluster.Find(options.job, options.task, &task_->index));
    OPFORGE_RETURN_IF_ERROR(Tls::Read(options.tls, &task_->tls));
    const Address& address = task_->self().address;
    if (!address.is_loopback && !task_->tls && !options.insecure) {
      return errors::PermissionDenied(
          address.text, " is not a loopback address, and whoever reaches it could run graphs and ",
          "read variables. Give --tls a folder of certificates, or accept that with --insecure");
    }
    if (options.ucx != nullptr) {
      const FabricOptions reach = {address.text.substr(0, address.text.rfind(':')),
                                   address.is_loopback, options.insecure};
      OPFORGE_RETURN_IF_ERROR(options.ucx->new_fabric(reach, &task_->fabric));
    }
    target_ = StrCat(kScheme, address.text);

    // A session has a stream from its client or master, and at most one from each other task.
    const int64_t streams =
        options.max_sessions * static_cast<int64_t>(task_->cluster.tasks.size()) + kSpareStreams;
    const Accept accept = [task = task_](const wire::Envelope& greeting, std::shared_ptr<Link> link,
                                         std::shared_ptr<Receiver>* receiver) {
      return Greet(task, greeting, std::move(link), receiver);
    };
    const auto serve = [accept, task = task_](Stream* stream) {
      if (!task->tls && !task->options.insecure)
        OPFORGE_RETURN_IF_ERROR(CheckPeerIsOwnUser(stream->Peer(), task->self().address));
      return Serve(stream, accept, task->options.max_message_bytes, task->fabric);
    };
    return Listener::Start(address, task_->tls,
                           static_cast<int>(std::min<int64_t>(streams, INT32_MAX)), serve,
                           &listener_);
  }

  const std::string& target() const override { return target_; }

 private:
  const std::shared_ptr<Task> task_ = std::make_shared<Task>();
  std::string target_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace

Status NewServer(const host::Registry* ops, const ServerOptions& options,
                 std::unique_ptr<Server>* server) {
  OPFORGE_RETURN_IF_ERROR(CheckNotForked());
  auto made = std::make_unique<TaskServer>();
  OPFORGE_RETURN_IF_ERROR(made->Start(ops, options));
  *server = std::move(made);
  return OkStatus();
}

}  // namespace opforge::distributed

#include "distributed/worker/worker_session.h"

#include <algorithm>
#include <future>
#include <thread>

#include "distributed/plugins.h"
#include "distributed/transport/threads.h"
#include "distributed/worker/transfer_ops.h"
#include "loader/manifest.h"
#include "opforge/base/errors.h"

namespace opforge::distributed {
namespace {

Status NoSession() {
  return errors::Aborted("it does not know the session, so it has restarted or lost its master");
}

Status AddTransferOps(host::Registry* ops) {
  const auto library = std::make_shared<host::Library>();
  library->path = "<transfers>";
  library->prefix = kTransferPrefix;
  OPFORGE_RETURN_IF_ERROR(host::ReadManifest(TransferOps(), library.get()));
  return ops->Update(nullptr, library);
}

}  // namespace

// The end of a link that a peer has dialled, to send tensors.
class WorkerSession::FromPeer final : public Receiver {
 public:
  explicit FromPeer(std::weak_ptr<WorkerSession> session) : session_(std::move(session)) {}

  Status Receive(Message message) override {
    const std::shared_ptr<WorkerSession> session = session_.lock();
    return session == nullptr ? NoSession() : session->Deliver(std::move(message));
  }
  void Closed(const Status& /*why*/) override {}  // The end that dialled reports it.

 private:
  const std::weak_ptr<WorkerSession> session_;
};

class WorkerSession::ToPeer final : public Receiver {
 public:
  ToPeer(std::weak_ptr<WorkerSession> session, uint32_t task)
      : session_(std::move(session)), task_(task) {}

  Status Receive(Message message) override { return Unexpected(message); }
  void Closed(const Status& why) override {
    loss_.set_value(why);
    if (const std::shared_ptr<WorkerSession> session = session_.lock())
      session->LosePeer(task_, why);
  }

  std::shared_future<Status> TakeLoss() { return loss_.get_future(); }  // Call it once.

 private:
  const std::weak_ptr<WorkerSession> session_;
  const uint32_t task_;
  std::promise<Status> loss_;
};

Status WorkerSession::Open(const std::shared_ptr<Task>& task, const wire::Envelope& greeting,
                           std::shared_ptr<Link> master, std::shared_ptr<Receiver>* receiver) {
  const wire::OpenWorker& request = greeting.open_worker();
  if (request.cluster() != task->cluster.DebugString() ||
      request.task() != static_cast<uint32_t>(task->index)) {
    return errors::FailedPrecondition("it was started as ", task->self(), " of another cluster (",
                                      task->cluster, "). Give every task the same file");
  }
  const std::string transport = request.transport().empty() ? "grpc" : request.transport();
  if (transport != task->transport()) {
    return errors::FailedPrecondition("its transport is '", task->transport(),
                                      "', but the master's is '", transport.substr(0, 40),
                                      "'. Give every task the same --transport");
  }
  const auto session = std::make_shared<WorkerSession>(task, request, std::move(master));
  *receiver = session;
  Message answer;
  OPFORGE_RETURN_IF_ERROR(session->Start(answer.envelope.mutable_opened()));
  session->Answer(greeting.call(), OkStatus(), std::move(answer));
  return OkStatus();
}

Status WorkerSession::OpenPeer(Task* task, const wire::OpenPeer& greeting,
                               std::shared_ptr<Receiver>* receiver) {
  const std::shared_ptr<WorkerSession> session = task->sessions.Find(greeting.session());
  if (session == nullptr) return NoSession();
  *receiver = std::make_shared<FromPeer>(session);
  return OkStatus();
}

WorkerSession::WorkerSession(std::shared_ptr<Task> task, wire::OpenWorker request,
                             std::shared_ptr<Link> master)
    : task_(std::move(task)),
      request_(std::move(request)),
      master_(std::move(master)),
      ops_(Pin(*task_->ops)) {
  options_.executor = request_.options().executor();
  // A pool is never destroyed, so clients must not ask for ever more of them.
  options_.num_threads = std::min(request_.options().num_threads(),
                                  static_cast<int>(std::thread::hardware_concurrency()));
  options_.task = task_->self().name;
  options_.resources = &task_->resources;
  options_.kernels = &kernels_;
}

WorkerSession::~WorkerSession() {
  pieces_.clear();  // A server that is stopping waits for the kernels' destructors too.
  kernels_.clear();
  if (is_listed_) task_->sessions.Remove(request_.session());
}

Status WorkerSession::Start(wire::Opened* opened) {
  OPFORGE_RETURN_IF_ERROR(
      task_->sessions.Add(request_.session(), weak_from_this(), task_->options.max_sessions));
  is_listed_ = true;
  OPFORGE_RETURN_IF_ERROR(AddTransferOps(&ops_));
  std::unique_ptr<runtime::Session> checks_options;
  OPFORGE_RETURN_IF_ERROR(
      runtime::NewSession(std::make_shared<runtime::Graph>(&ops_), options_, &checks_options));

  opened->set_task(task_->self().DebugString());
  DescribePlugins(ops_, opened);
  const runtime::Devices devices = runtime::FindDevices(*ops_.snapshot(), options_.task);
  for (const runtime::Device& device : devices.all) opened->add_devices(device.full_name());
  // The end that dials is the quicker to notice that the other has frozen.
  Peer master;
  return request_.master() == request_.task() ? OkStatus() : Connect(request_.master(), &master);
}

// One thread at a time, so that nothing is sent before the greeting.
Status WorkerSession::Connect(uint32_t task, Peer* peer) {
  if (task >= task_->cluster.tasks.size())
    return errors::InvalidArgument("the cluster has no task at position ", task);
  std::unique_lock lock(mutex_);
  if (is_closed_) return NoSession();
  if (const auto found = peers_.find(task); found != peers_.end()) {
    *peer = found->second;
    return OkStatus();
  }
  const ClusterSpec::Task& other = task_->cluster.tasks[task];
  const auto receiver = std::make_shared<ToPeer>(weak_from_this(), task);
  *peer = peers_[task] = {other.DebugString(), receiver->TakeLoss(),
                          Dial(other.address, task_->tls, receiver, task_->fabric)};
  lock.unlock();
  Message greeting;
  greeting.envelope.mutable_open_peer()->set_session(request_.session());
  if (peer->link->Send(std::move(greeting))) return OkStatus();
  return errors::Unavailable("cannot reach ", other);
}

// A tensor may have been lost on the way, and only the master can end all that wait for it.
void WorkerSession::LosePeer(uint32_t task, const Status& why) {
  if (task == request_.master()) return master_->Close();
  Message note;
  note.envelope.mutable_lost()->set_task(task);
  note.envelope.mutable_lost()->set_reason(
      StrCat(why.message(), " (seen by ", task_->self().name, ")"));
  master_->Send(std::move(note));
}

Status WorkerSession::Receive(Message message) {
  const uint64_t call = message.envelope.call();
  switch (message.envelope.body_case()) {
    case wire::Envelope::kRegisterGraph:
      RunOnAnotherThread([self = shared_from_this(), call, request = std::move(message)] {
        self->Answer(call, Status::Adopt(detail::Guard([&] { return self->Register(request); })));
      });
      return OkStatus();
    case wire::Envelope::kRunGraph:
      if (const Status status = StartStep(&message); !status.ok()) Answer(call, status);
      return OkStatus();
    case wire::Envelope::kCancelStep: {
      std::shared_ptr<Step> step;
      OPFORGE_RETURN_IF_ERROR(steps_.Find(message.envelope.cancel_step(), &step));
      if (step != nullptr) step->Abort(errors::Cancelled("the step was cancelled"));
      return OkStatus();
    }
    default:
      return Unexpected(message);
  }
}

void WorkerSession::Closed(const Status& why) {
  steps_.Close(why);
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  for (const auto& [task, peer] : peers_) peer.link->Close();
}

Status WorkerSession::Register(const Message& request) {
  OPFORGE_RETURN_IF_ERROR(request.failure());
  const wire::RegisterGraph& wanted = request.envelope.register_graph();
  const std::lock_guard registering(register_mutex_);
  if (pieces_.size() >= kMaxPlans || pieces_.count(wanted.plan()) != 0)
    return errors::InvalidArgument("plan ", wanted.plan(), " is taken, or is one too many");
  std::map<int64_t, Peer> peers;
  for (const uint32_t task : wanted.peers()) OPFORGE_RETURN_IF_ERROR(Connect(task, &peers[task]));
  PieceRunner piece;
  OPFORGE_RETURN_IF_ERROR(piece.Compile(request, &ops_, options_, std::move(peers)));
  const std::lock_guard lock(mutex_);
  pieces_.emplace(wanted.plan(), std::move(piece));
  return OkStatus();
}

Status WorkerSession::StartStep(Message* request) {
  const uint64_t id = request->envelope.run_graph().step();
  const wire::Run& run = request->envelope.run_graph().run();
  std::unique_lock lock(mutex_);
  const auto found = pieces_.find(run.plan());
  if (found == pieces_.end()) return errors::NotFound("plan ", run.plan(), " is not registered");
  const PieceRunner* piece = &found->second;
  lock.unlock();

  std::shared_ptr<Step> step;
  OPFORGE_RETURN_IF_ERROR(steps_.Start(id, &step));
  const Deadline deadline(run.timeout_seconds());
  RunOnAnotherThread([self = shared_from_this(), id, piece, step, deadline,
                      message = std::move(*request)]() mutable {
    Message answer = {{}, std::move(message.tensors)};
    const Status status = Status::Adopt(detail::Guard([&] {
      OPFORGE_RETURN_IF_ERROR(message.failure());
      return message.envelope.run_graph().run().assign()
                 ? piece->Assign(std::exchange(answer.tensors, {}))
                 : piece->Run(id, step.get(), deadline, &answer.tensors);
    }));
    self->steps_.End(id);
    self->Answer(message.envelope.call(), status, std::move(answer));
  });
  return OkStatus();
}

Status WorkerSession::Deliver(Message message) {
  const Status failure = message.failure();
  if (!message.envelope.has_deliver() || (failure.ok() && message.tensors.size() != 1))
    return Unexpected(message);
  std::shared_ptr<Step> step;
  OPFORGE_RETURN_IF_ERROR(steps_.Find(message.envelope.deliver().step(), &step));
  if (step == nullptr) return OkStatus();
  if (failure.ok()) {
    step->Put(message.envelope.deliver().key(), std::move(message.tensors[0]));
  } else {
    step->Abort(failure);
  }
  return OkStatus();
}

void WorkerSession::Answer(uint64_t call, const Status& status, Message answer) {
  master_->Answer(call, status.ok() ? status : errors::InContext(status, task_->self().name),
                  std::move(answer));
}

}  // namespace opforge::distributed

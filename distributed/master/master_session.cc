#include "distributed/master/master_session.h"

#include <algorithm>
#include <random>
#include <string>
#include <utility>

#include "distributed/graph_bytes.h"
#include "distributed/plugins.h"
#include "distributed/transport/threads.h"
#include "distributed/worker/worker_session.h"
#include "opforge/base/errors.h"

namespace opforge::distributed {
namespace {

std::string NewSessionId() {
  std::random_device random;
  return StrCat(random(), "-", random(), "-", random(), "-", random());
}

}  // namespace

Status MasterSession::Open(const std::shared_ptr<Task>& task, const wire::Envelope& greeting,
                           std::shared_ptr<Link> client, std::shared_ptr<Receiver>* receiver) {
  const wire::OpenSession& options = greeting.open_session();
  const auto session =
      std::make_shared<MasterSession>(task, std::move(client), options.soft_placement());
  *receiver = session;
  const Status status = session->OpenWorkers(options);
  Message answer;
  answer.envelope.mutable_opened()->set_task(task->self().DebugString());
  DescribePlugins(session->planner_.ops(), answer.envelope.mutable_opened());
  session->client_->Answer(greeting.call(), status, std::move(answer));
  return status;
}

MasterSession::MasterSession(std::shared_ptr<Task> task, std::shared_ptr<Link> client,
                             bool soft_placement)
    : task_(std::move(task)),
      client_(std::move(client)),
      workers_(task_->cluster.tasks.size()),
      planner_(*task_, soft_placement) {}

// A task that cannot be reached fails only the runs that need it.
Status MasterSession::OpenWorkers(const wire::OpenSession& options) {
  Message request;
  wire::OpenWorker& open = *request.envelope.mutable_open_worker();
  *open.mutable_options() = options;
  open.set_session(NewSessionId());
  open.set_cluster(task_->cluster.DebugString());
  open.set_master(task_->index);
  open.set_transport(task_->transport());
  const auto greet = [&](int task) {
    open.set_task(task);
    return workers_[task]->Call(request);
  };

  // This task comes first, as the others dial back to it.
  DialWorker(task_->index);
  const Message own = greet(task_->index).get();
  OPFORGE_RETURN_IF_ERROR(own.failure());
  planner_.AddTask(task_->index, own.envelope.opened());

  std::map<int, std::future<Message>> others;
  for (int task = 0; task < static_cast<int>(workers_.size()); ++task) {
    if (task != task_->index) others.try_emplace(task);
  }
  for (const auto& [task, answer] : others) DialWorker(task);
  for (auto& [task, answer] : others) answer = greet(task);
  for (auto& [task, answer] : others) planner_.AddTask(task, answer.get().envelope.opened());
  return OkStatus();
}

void MasterSession::DialWorker(int task) {
  const auto on_loss = [weak = weak_from_this(), task](const Status& loss) {
    const auto is_there = [task](const Route::Piece& piece) { return piece.task == task; };
    const auto needs_it = [&](const StepUnderWay& step) {
      return std::any_of(step.route->pieces.begin(), step.route->pieces.end(), is_there);
    };
    if (const auto self = weak.lock()) self->GiveUp(loss, needs_it);
  };
  const auto on_note = [weak = weak_from_this()](const Message& note) {
    const auto self = weak.lock();
    if (self == nullptr) return OkStatus();
    const wire::Lost& lost = note.envelope.lost();
    // A worker dials others only for a plan, so by then there is a Caller for each.
    if (std::unique_lock lock(self->mutex_); !note.envelope.has_lost() ||
                                             lost.task() >= self->workers_.size() ||
                                             self->workers_[lost.task()] == nullptr) {
      return Unexpected(note);
    }
    self->workers_[lost.task()]->Lose(errors::Unavailable(lost.reason()));
    return OkStatus();
  };
  const auto accept = [own = task_](const wire::Envelope& greeting, std::shared_ptr<Link> link,
                                    std::shared_ptr<Receiver>* receiver) {
    return WorkerSession::Open(own, greeting, std::move(link), receiver);
  };

  const ClusterSpec::Task& worker = task_->cluster.tasks[task];
  auto caller = std::make_shared<Caller>(worker.DebugString(), Caller::Observer{on_loss, on_note});
  caller->Attach(task == task_->index ? DialLocally(accept, caller)
                                      : Dial(worker.address, task_->tls, caller, task_->fabric));
  const std::lock_guard lock(mutex_);
  workers_[task] = std::move(caller);
}

Status MasterSession::Receive(Message message) {
  const uint64_t call = message.envelope.call();
  switch (message.envelope.body_case()) {
    case wire::Envelope::kPrepare:
      if (const std::lock_guard lock(mutex_); ++preparing_ > kMaxStepsAtOnce)
        return errors::ResourceExhausted("the session is preparing too many runs at once");
      RunOnAnotherThread([self = shared_from_this(), call, request = std::move(message)] {
        Message answer;
        const Status status = Status::Adopt(detail::Guard(
            [&] { return self->Prepare(request, answer.envelope.mutable_prepared()); }));
        self->client_->Answer(call, status, std::move(answer));
        const std::lock_guard lock(self->mutex_);
        --self->preparing_;
      });
      return OkStatus();
    case wire::Envelope::kRun:
      if (const Status status = StartStep(std::move(message)); !status.ok())
        client_->Answer(call, status);
      return OkStatus();
    case wire::Envelope::kCancelCall:
      GiveUp(errors::Cancelled("the step was cancelled"),
             [&](const StepUnderWay& step) { return step.call == message.envelope.cancel_call(); });
      return OkStatus();
    default:
      return Unexpected(message);
  }
}

void MasterSession::Closed(const Status& why) {
  for (const std::shared_ptr<Caller>& worker : workers_) {
    if (worker != nullptr) worker->Lose(why);
  }
}

Status MasterSession::Prepare(const Message& request, wire::Prepared* prepared) {
  OPFORGE_RETURN_IF_ERROR(errors::InContext(request.failure(), task_->self().name));
  const std::lock_guard planning(planner_mutex_);
  Route route;
  std::vector<PieceGraph> graphs;
  OPFORGE_RETURN_IF_ERROR(planner_.Plan(request, &route, &graphs, prepared));
  for (const Route::Piece& piece : route.pieces)
    OPFORGE_RETURN_IF_ERROR(workers_[piece.task]->loss());

  std::vector<std::future<Message>> answers;
  for (size_t i = 0; i < graphs.size(); ++i) {
    Message piece;
    *piece.envelope.mutable_register_graph() = std::move(graphs[i].request);
    OPFORGE_RETURN_IF_ERROR(PackGraph(graphs[i].file, &piece.tensors.emplace_back()));
    answers.push_back(workers_[route.pieces[i].task]->Call(std::move(piece)));
  }
  for (std::future<Message>& answer : answers) OPFORGE_RETURN_IF_ERROR(answer.get().failure());
  const std::lock_guard lock(mutex_);
  routes_.emplace(prepared->plan(), std::move(route));
  return OkStatus();
}

// Only the thread that reads the client's link calls this, so each worker sees ids that rise.
Status MasterSession::StartStep(Message request) {
  if (const Status failure = request.failure(); !failure.ok())
    return errors::InContext(failure, task_->self().name);
  const wire::Run& run = request.envelope.run();
  std::unique_lock lock(mutex_);
  const auto found = routes_.find(run.plan());
  if (found == routes_.end()) return errors::NotFound("plan ", run.plan(), " is not prepared");
  const Route& route = found->second;
  if (request.tensors.size() != (run.assign() ? route.num_fetches : route.num_feeds) ||
      (run.assign() && route.num_feeds != 0)) {
    return Unexpected(request);
  }
  if (steps_.size() >= kMaxStepsAtOnce)
    return errors::ResourceExhausted("a session runs at most ", kMaxStepsAtOnce, " steps at once");
  // Under the lock, so that a loss is either seen here or finds the step.
  for (const Route::Piece& piece : route.pieces)
    OPFORGE_RETURN_IF_ERROR(workers_[piece.task]->loss());

  std::vector<Tensor> fetches(run.assign() ? 0 : route.num_fetches);
  for (const auto& [fetch, feed] : route.fed_fetches) fetches[fetch] = request.tensors[feed];
  if (route.pieces.empty()) {
    lock.unlock();
    client_->Answer(request.envelope.call(), OkStatus(), {{}, std::move(fetches)});
    return OkStatus();
  }
  const uint64_t id = ++last_step_;
  steps_[id] = {request.envelope.call(), &route,     run.assign(),
                route.pieces.size(),     OkStatus(), std::move(fetches)};
  lock.unlock();

  for (const Route::Piece& piece : route.pieces) {
    Message trigger;
    trigger.envelope.mutable_run_graph()->set_step(id);
    *trigger.envelope.mutable_run_graph()->mutable_run() = run;
    for (const int i : run.assign() ? piece.fetches : piece.feeds)
      trigger.tensors.push_back(request.tensors[i]);
    workers_[piece.task]->Call(std::move(trigger),
                               [self = shared_from_this(), id, &piece](Message answer) {
                                 self->EndPiece(id, piece, std::move(answer));
                               });
  }
  return OkStatus();
}

void MasterSession::EndPiece(uint64_t id, const Route::Piece& piece, Message answer) {
  std::unique_lock lock(mutex_);
  const auto found = steps_.find(id);
  if (found == steps_.end()) return;  // It was given up.
  StepUnderWay& step = found->second;
  Status status = answer.failure();
  if (status.ok() && answer.tensors.size() != (step.is_assignment ? 0 : piece.fetches.size()))
    status = Unexpected(answer);
  for (size_t i = 0; status.ok() && i < answer.tensors.size(); ++i)
    step.fetches[piece.fetches[i]] = std::move(answer.tensors[i]);
  const bool is_first_failure = step.status.ok() && !status.ok();
  step.status.Update(std::move(status));

  if (--step.pieces_left == 0) {
    StepUnderWay ended = std::move(steps_.extract(found).mapped());
    lock.unlock();
    client_->Answer(ended.call, ended.status, {{}, std::move(ended.fetches)});
  } else if (is_first_failure) {
    const Route& route = *step.route;
    lock.unlock();
    Cancel(id, route);
  }
}

void MasterSession::Cancel(uint64_t id, const Route& route) {
  Message cancel;
  cancel.envelope.set_cancel_step(id);
  for (const Route::Piece& piece : route.pieces) {
    if (Caller& worker = *workers_[piece.task]; worker.loss().ok()) worker.Tell(cancel);
  }
}

template <typename Predicate>
void MasterSession::GiveUp(const Status& why, Predicate is_meant) {
  std::map<uint64_t, StepUnderWay> ended;
  std::unique_lock lock(mutex_);
  for (auto next = steps_.begin(); next != steps_.end();) {
    if (const auto step = next++; is_meant(step->second)) ended.insert(steps_.extract(step));
  }
  lock.unlock();
  for (const auto& [id, step] : ended) {
    Cancel(id, *step.route);
    client_->Answer(step.call, why);
  }
}

}  // namespace opforge::distributed

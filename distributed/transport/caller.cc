#include "distributed/transport/caller.h"

#include "opforge/base/errors.h"

namespace opforge::distributed {
namespace {

Message Failed(const Status& status) {
  Message message;
  message.Fail(status);
  return message;
}

}  // namespace

uint64_t Caller::Call(Message request, Done done) {
  std::unique_lock lock(mutex_);
  const uint64_t call = ++last_call_;
  if (const Status loss = loss_; !loss.ok()) {
    lock.unlock();
    done(Failed(loss));
    return call;
  }
  waiting_.emplace(call, std::move(done));
  lock.unlock();
  request.envelope.set_call(call);
  link_->Send(std::move(request));  // If that fails, Closed follows.
  return call;
}

std::future<Message> Caller::Call(Message request, uint64_t* call) {
  const auto promise = std::make_shared<std::promise<Message>>();
  std::future<Message> future = promise->get_future();
  const uint64_t made = Call(std::move(request),
                             [promise](Message answer) { promise->set_value(std::move(answer)); });
  if (call != nullptr) *call = made;
  return future;
}

void Caller::Lose(const Status& why) {
  Closed(why);
  link_->Close();
}

Status Caller::loss() const {
  const std::lock_guard lock(mutex_);
  return loss_;
}

Status Caller::Receive(Message message) {
  if (message.envelope.call() == 0)
    return observer_.on_note ? observer_.on_note(message) : Unexpected(message);
  std::unique_lock lock(mutex_);
  has_answered_ = true;
  auto waiter = waiting_.extract(message.envelope.call());
  lock.unlock();
  if (waiter.empty()) return Unexpected(message);
  waiter.mapped()(std::move(message));
  return OkStatus();
}

void Caller::Closed(const Status& why) {
  std::unique_lock lock(mutex_);
  if (!loss_.ok()) return;
  const Status loss = loss_ =
      has_answered_ ? errors::Unavailable("lost ", name_, ": ", why.message(),
                                          ". A step that was under way may have run in part. Make "
                                          "a new session once the task is back")
                    : errors::InContext(why, "cannot open a session on ", name_);
  const std::map<uint64_t, Done> waiting = std::exchange(waiting_, {});
  lock.unlock();
  if (observer_.on_loss) observer_.on_loss(loss);
  for (const auto& [call, done] : waiting) done(Failed(loss));
}

}  // namespace opforge::distributed

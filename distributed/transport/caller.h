// Caller: requests over a link, each of which gets its answer or hears that the link is lost.

#ifndef OPFORGE_DISTRIBUTED_TRANSPORT_CALLER_H_
#define OPFORGE_DISTRIBUTED_TRANSPORT_CALLER_H_

#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "distributed/transport/link.h"

namespace opforge::distributed {

// A loss is for good: the other end has dropped all that it knew of the session. Safe to use from
// many threads, and calls nothing under a lock.
class Caller final : public Receiver {
 public:
  using Done = std::function<void(Message answer)>;

  struct Observer {
    std::function<void(const Status& loss)> on_loss;     // Before any Done hears of it.
    std::function<Status(const Message& note)> on_note;  // For a message that answers nothing.
  };

  // `name` is the other end's, for messages.
  explicit Caller(std::string name, Observer observer = {})
      : name_(std::move(name)), observer_(std::move(observer)) {}

  // Takes the link whose receiver this is, before all else.
  void Attach(std::shared_ptr<Link> link) { link_ = std::move(link); }

  // `done` is called once, on any thread, and must not wait for another answer.
  uint64_t Call(Message request, Done done);
  std::future<Message> Call(Message request, uint64_t* call = nullptr);
  void Tell(Message note) { link_->Send(std::move(note)); }

  // Gives the other end up, and closes the link.
  void Lose(const Status& why);
  Status loss() const;

  Status Receive(Message message) override;
  void Closed(const Status& why) override;

 private:
  const std::string name_;
  const Observer observer_;
  std::shared_ptr<Link> link_;

  mutable std::mutex mutex_;
  uint64_t last_call_ = 0;
  std::map<uint64_t, Done> waiting_;
  bool has_answered_ = false;
  Status loss_;
};

}  // namespace opforge::distributed

#endif  // OPFORGE_DISTRIBUTED_TRANSPORT_CALLER_H_

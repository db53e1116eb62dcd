#include "distributed/transport/link.h"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "distributed/transport/frames.h"
#include "distributed/transport/threads.h"
#include "opforge/base/errors.h"

namespace opforge::distributed {
namespace {

// Stands in for the receiver that the first message chooses.
class Greeter final : public Receiver {
 public:
  Greeter(Accept accept, std::shared_ptr<Link> link)
      : accept_(std::move(accept)), link_(std::move(link)) {}

  Status Receive(Message message) override {
    if (receiver_ != nullptr) return receiver_->Receive(std::move(message));
    return accept_(message.envelope, link_, &receiver_);
  }

  void Closed(const Status& why) override {
    if (receiver_ != nullptr) receiver_->Closed(why);
  }

 private:
  const Accept accept_;
  const std::shared_ptr<Link> link_;
  std::shared_ptr<Receiver> receiver_;
};

class StreamLink final : public Link {
 public:
  explicit StreamLink(bool is_dialled) : is_dialled_(is_dialled) {}

  bool Send(Message message) override {
    std::unique_lock writing(write_mutex_);
    settled_.wait(writing, [&] { return !is_connecting_; });
    if (stream_ == nullptr) return false;
    bool is_sent = false;
    const Status status = Status::Adopt(detail::Guard([&] {
      is_sent = WriteMessage(std::move(message), stream_, &bypass_);
      return OkStatus();
    }));
    if (status.ok()) return is_sent;
    write_failure_.Update(status);
    bypass_.Cancel();
    stream_->Cancel();  // Part of the message may have gone out.
    return false;
  }

  Bypass& bypass() { return bypass_; }

  void Close() override {
    bypass_.Cancel();
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    if (stream_ != nullptr) stream_->Cancel();
  }

  // Hands messages to `receiver` until the stream ends or one of them is refused.
  Status Read(Stream* stream, Receiver* receiver, int64_t max_message_bytes) {
    Use(stream);
    Status status = Status::Adopt(detail::Guard([&] {
      for (MessageReader reader(stream, &bypass_, max_message_bytes);;) {
        std::optional<Message> message = reader.Next();
        if (!message) return OkStatus();
        OPFORGE_RETURN_IF_ERROR(receiver->Receive(std::move(*message)));
      }
    }));
    bypass_.Cancel();
    // A listener that has ended the stream holds up no writer, and to cancel would lose its reason.
    Use(nullptr, /*writer_may_be_stuck=*/!is_dialled_ || !status.ok());
    status.Update(write_failure_);  // No writer is left to change it.
    return status;
  }

  void Use(Stream* stream, bool writer_may_be_stuck = true) {
    std::unique_lock writing(write_mutex_, std::try_to_lock);
    if (!writing) {
      if (stream_ != nullptr && writer_may_be_stuck) stream_->Cancel();
      writing.lock();
    }
    const std::lock_guard lock(mutex_);
    stream_ = stream;
    is_connecting_ = false;
    if (is_closed_ && stream != nullptr) stream->Cancel();
    settled_.notify_all();
  }

 private:
  const bool is_dialled_;
  std::mutex write_mutex_;
  std::condition_variable settled_;
  bool is_connecting_ = true;
  Status write_failure_;
  Bypass bypass_;

  std::mutex mutex_;
  bool is_closed_ = false;
  Stream* stream_ = nullptr;  // Changed by the reader, under both mutexes.
};

struct LocalEnds {
  std::mutex mutex;
  std::shared_ptr<Receiver> receivers[2];  // Null once closed.
};

class LocalLink final : public Link {
 public:
  LocalLink(std::shared_ptr<LocalEnds> ends, int to) : ends_(std::move(ends)), to_(to) {}

  bool Send(Message message) override {
    std::unique_lock lock(ends_->mutex);
    const std::shared_ptr<Receiver> receiver = ends_->receivers[to_];
    lock.unlock();
    if (receiver == nullptr) return false;
    const Status status =
        Status::Adopt(detail::Guard([&] { return receiver->Receive(std::move(message)); }));
    if (!status.ok()) End(status);
    return status.ok();
  }

  void Close() override { End(errors::Cancelled("the session was closed")); }

 private:
  void End(const Status& why) {
    std::shared_ptr<Receiver> receivers[2];
    std::unique_lock lock(ends_->mutex);
    std::swap(receivers, ends_->receivers);
    lock.unlock();
    for (const auto& receiver : receivers) {
      if (receiver != nullptr) receiver->Closed(why);
    }
  }

  const std::shared_ptr<LocalEnds> ends_;
  const int to_;
};

}  // namespace

Status Message::failure() const {
  if (!envelope.has_failure()) return OkStatus();
  const int32_t code = envelope.failure().code();
  const bool is_known = code > error::OK && code <= error::UNAUTHENTICATED;
  return {is_known ? static_cast<error::Code>(code) : error::UNKNOWN, envelope.failure().message()};
}

void Message::Fail(const Status& status) {
  envelope.mutable_failure()->set_code(status.code());
  envelope.mutable_failure()->set_message(status.error_message());
  tensors.clear();
}

void Link::Answer(uint64_t call, const Status& status, Message answer) {
  if (!status.ok()) answer.Fail(status);
  answer.envelope.set_call(call);
  Send(std::move(answer));
}

Status Unexpected(const Message& message) {
  return errors::InvalidArgument("a message of kind ", int{message.envelope.body_case()}, " with ",
                                 message.tensors.size(), " tensors is out of place here");
}

std::shared_ptr<Link> Dial(const Address& address, const std::optional<Tls>& tls,
                           std::shared_ptr<Receiver> receiver, std::shared_ptr<Fabric> fabric) {
  auto link = std::make_shared<StreamLink>(/*is_dialled=*/true);
  link->bypass().Enable(std::move(fabric));
  RunOnAnotherThread([address, tls, link, receiver = std::move(receiver)] {
    const auto read = [&](Stream* stream) { return link->Read(stream, receiver.get(), INT64_MAX); };
    const Status why = Status::Adopt(detail::Guard([&] { return DialStream(address, tls, read); }));
    link->Use(nullptr);
    receiver->Closed(why);
  });
  return link;
}

Status Serve(Stream* stream, const Accept& accept, int64_t max_message_bytes,
             const std::shared_ptr<Fabric>& fabric) {
  const auto link = std::make_shared<StreamLink>(/*is_dialled=*/false);
  const auto admit = [&](const wire::Envelope& greeting, std::shared_ptr<Link> back,
                         std::shared_ptr<Receiver>* receiver) {
    OPFORGE_RETURN_IF_ERROR(accept(greeting, std::move(back), receiver));
    if (!greeting.has_open_session()) link->bypass().Enable(fabric);
    return OkStatus();
  };
  Greeter greeter(admit, link);
  Status status = link->Read(stream, &greeter, max_message_bytes);
  greeter.Closed(status.ok() ? errors::Cancelled("the session was closed") : status);
  return status;
}

std::shared_ptr<Link> DialLocally(Accept accept, std::shared_ptr<Receiver> receiver) {
  const auto ends = std::make_shared<LocalEnds>();
  ends->receivers[0] = std::move(receiver);
  ends->receivers[1] =
      std::make_shared<Greeter>(std::move(accept), std::make_shared<LocalLink>(ends, 0));
  return std::make_shared<LocalLink>(ends, 1);
}

}  // namespace opforge::distributed

#include "distributed/transport/bypass.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "distributed/wire.pb.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::distributed {
namespace {

// A smaller tensor gains nothing, and its sender need not wait for the receiver on gRPC.
constexpr uint64_t kMinBytes = uint64_t{512} << 10;
constexpr uint64_t kBlockBytes = uint64_t{16} << 20;

std::string Voucher(uint64_t block_size) {
  wire::Envelope envelope;
  envelope.set_bypassed(block_size);
  return envelope.SerializeAsString();
}

[[noreturn]] void OutOfPlace(std::string_view what) {
  throw Error(errors::InvalidArgument(what, " is out of place here"));
}

}  // namespace

void Bypass::Enable(std::shared_ptr<Fabric> fabric) {
  const std::lock_guard lock(mutex_);
  fabric_ = std::move(fabric);
}

bool Bypass::Carries(uint64_t bytes) const { return bytes >= kMinBytes && fabric() != nullptr; }

std::string Bypass::Invite() {
  std::string invitation;
  if (sender_ != nullptr) return invitation;
  std::unique_ptr<Channel> channel;
  if (Status status = fabric()->Invite(&channel, &invitation); !status.ok()) throw Error(status);
  Keep(std::move(channel), &sender_);
  return invitation;
}

void Bypass::Join(std::string_view invitation) {
  if (fabric() == nullptr || receiver_ != nullptr) OutOfPlace("an invitation to UCX");
  std::unique_ptr<Channel> channel;
  if (Status status = fabric()->Join(invitation, &channel); !status.ok()) throw Error(status);
  Keep(std::move(channel), &receiver_);
}

bool Bypass::Write(std::string_view bytes, Stream* stream) {
  while (!bytes.empty()) {
    const std::string_view block = bytes.substr(0, kBlockBytes);
    if (!Passed(sender_->Send(block)) || !stream->Write(Voucher(block.size()), {}, nullptr))
      return false;
    bytes.remove_prefix(block.size());
  }
  return true;
}

bool Bypass::Read(uint64_t bytes, char* to, Stream* stream) {
  if (receiver_ == nullptr) OutOfPlace("a tensor over UCX");
  std::vector<char> waste(to == nullptr ? std::min(bytes, kBlockBytes) : 0);
  std::vector<std::string_view> pieces;
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t size = std::min(bytes - done, kBlockBytes);
    char* block = to == nullptr ? waste.data() : to + done;
    if (!Passed(receiver_->Receive(block, size)) || !stream->Read(&pieces)) return false;
    std::string frame;
    for (const std::string_view piece : pieces) frame += piece;
    if (frame != Voucher(size)) OutOfPlace("a frame within a tensor over UCX");
    done += size;
  }
  return true;
}

void Bypass::Cancel() {
  const std::lock_guard lock(mutex_);
  is_cancelled_ = true;
  if (sender_ != nullptr) sender_->Cancel();
  if (receiver_ != nullptr) receiver_->Cancel();
}

std::shared_ptr<Fabric> Bypass::fabric() const {
  const std::lock_guard lock(mutex_);
  return fabric_;
}

void Bypass::Keep(std::unique_ptr<Channel> channel, std::unique_ptr<Channel>* place) {
  const std::lock_guard lock(mutex_);
  if (is_cancelled_) channel->Cancel();
  *place = std::move(channel);
}

bool Bypass::Passed(const Status& status) const {
  if (status.ok()) return true;
  const std::lock_guard lock(mutex_);
  if (is_cancelled_) return false;
  throw Error(status);
}

}  // namespace opforge::distributed

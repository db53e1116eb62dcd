// The Fabric on UCX. An invitation is a random tag and the sender's address. The receiver connects
// to that and sends its own address back, and every message in either direction bears the tag. So
// a process that was not invited can neither take a block nor pass one off as the sender's.

#include <cstring>
#include <memory>
#include <random>
#include <string>
#include <utility>

#include "distributed/fabric.h"
#include "distributed/ucx/endpoint_thread.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::distributed {
namespace {

using ucx::Endpoint;
using ucx::Patience;

constexpr size_t kMaxAddressBytes = size_t{64} << 10;

class UcxChannel final : public Channel {
 public:
  UcxChannel(ucx::Context* context, ucp_tag_t tag) : tag_(tag), thread_(context) {}

  Status Invite(std::string* invitation) {
    invitation->assign(reinterpret_cast<const char*>(&tag_), sizeof(tag_));
    return thread_.Run([&](Endpoint& endpoint) {
      *invitation += endpoint.address();
      return OkStatus();
    });
  }

  Status Join(std::string_view address) {
    return thread_.Run([&](Endpoint& endpoint) {
      OPFORGE_RETURN_IF_ERROR(endpoint.Connect(address));
      return endpoint.Send(tag_, endpoint.address(), Patience::kLimited);
    });
  }

  // Only the receiver can tell a stall from a busy peer, so the sender has no limit.
  Status Send(std::string_view block) override {
    std::string address(std::exchange(has_sent_, true) ? 0 : kMaxAddressBytes, '\0');
    return thread_.Run([&](Endpoint& endpoint) {
      if (!address.empty()) {
        OPFORGE_RETURN_IF_ERROR(
            endpoint.Receive(tag_, address.data(), address.size(), Patience::kEndless));
        OPFORGE_RETURN_IF_ERROR(endpoint.Connect(address));
      }
      return endpoint.Send(tag_, block, Patience::kEndless);
    });
  }

  // The sender waits for UCX's acknowledgement, so a stall of that must be noticed here too.
  Status Receive(char* block, size_t size) override {
    return thread_.Run([&](Endpoint& endpoint) {
      OPFORGE_RETURN_IF_ERROR(endpoint.Receive(tag_, block, size, Patience::kLimited));
      return endpoint.Flush();
    });
  }

  void Cancel() override { thread_.Cancel(); }

 private:
  const ucp_tag_t tag_;
  bool has_sent_ = false;
  ucx::EndpointThread thread_;
};

class UcxFabric final : public Fabric {
 public:
  // It makes one channel, so that a server with unusable settings does not start.
  Status Open(const FabricOptions& options) {
    OPFORGE_RETURN_IF_ERROR(context_.Open(options));
    std::unique_ptr<Channel> trial;
    std::string invitation;
    return Invite(&trial, &invitation);
  }

  Status Invite(std::unique_ptr<Channel>* sender, std::string* invitation) override {
    std::random_device random;
    auto channel = std::make_unique<UcxChannel>(&context_, ucp_tag_t{random()} << 32 | random());
    OPFORGE_RETURN_IF_ERROR(channel->Invite(invitation));
    *sender = std::move(channel);
    return OkStatus();
  }

  Status Join(std::string_view invitation, std::unique_ptr<Channel>* receiver) override {
    ucp_tag_t tag = 0;
    if (invitation.size() <= sizeof(tag) || invitation.size() > kMaxAddressBytes)
      return errors::InvalidArgument("an invitation to UCX cannot have ", invitation.size(),
                                     " bytes");
    std::memcpy(&tag, invitation.data(), sizeof(tag));
    auto channel = std::make_unique<UcxChannel>(&context_, tag);
    OPFORGE_RETURN_IF_ERROR(channel->Join(invitation.substr(sizeof(tag))));
    *receiver = std::move(channel);
    return OkStatus();
  }

  void Close() override { context_.Close(); }

 private:
  ucx::Context context_;
};

Status NewFabric(const FabricOptions& options, std::shared_ptr<Fabric>* fabric) {
  auto made = std::make_shared<UcxFabric>();
  OPFORGE_RETURN_IF_ERROR(Status::Adopt(detail::Guard([&] { return made->Open(options); })));
  *fabric = std::move(made);
  return OkStatus();
}

}  // namespace

const FabricLibrary opforge_ucx_library = {OPFORGE_VERSION, NewFabric};

}  // namespace opforge::distributed

// Streams on gRPC. Frames pass as ByteBuffers and not through generated stubs, which would copy
// each tensor twice more.

#include <grpcpp/channel.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>
#include <openssl/crypto.h>

#include <chrono>
#include <cstdlib>
#include <utility>

#include "distributed/transport/stream.h"
#include "opforge/base/buffer.h"
#include "opforge/base/errors.h"

namespace opforge::distributed {
namespace {

using grpc::ByteBuffer;
using Clock = std::chrono::system_clock;
using Setting = std::pair<const char*, int>;

constexpr char kMethod[] = "/opforge.wire.Task/Connect";
constexpr auto kMethodType = grpc::internal::RpcMethod::BIDI_STREAMING;
constexpr std::chrono::seconds kConnectTime{3};
constexpr size_t kMaxStatusBytes = 2000;  // A status travels in headers, which are small.

constexpr Setting kForBothEnds[] = {
    {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
    // A fixed window of two chunks. The one that gRPC chooses grows until whole tensors wait in its
    // buffers, out of the cache and in pages that are new each time.
    {GRPC_ARG_HTTP2_BDP_PROBE, 0},
    {GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 8 << 20},
    {GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 8 << 20},
    {GRPC_ARG_ENABLE_CHANNELZ, 0},
    {GRPC_COMPRESSION_CHANNEL_ENABLED_ALGORITHMS_BITSET, 1 << GRPC_COMPRESS_NONE},
};

constexpr Setting kForDialling[] = {
    // A frozen listener is given up after at most the sum of these two.
    {GRPC_ARG_KEEPALIVE_TIME_MS, 1000},
    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 3000},
    {GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100},
    {GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500},
    {GRPC_ARG_ENABLE_RETRIES, 0},
    {GRPC_ARG_ENABLE_HTTP_PROXY, 0},
    {GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1},
    {GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, -1},
};

constexpr Setting kForListening[] = {
    // More patient: no step waits for a client, which may be stopped in a debugger.
    {GRPC_ARG_KEEPALIVE_TIME_MS, 5000},
    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20000},
    {GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0},
    // Else a second server could bind the same port, and get half of the connections.
    {GRPC_ARG_ALLOW_REUSEPORT, 0},
};

constexpr int kMaxFrameBytes = 64 << 20;  // That a listener takes.

// gRPC reads into small blocks from malloc, and glibc gives their pages back after every chunk,
// which doubles the cost of receiving. It stops once the process has freed one large block.
void KeepFreedPages() {
  void* volatile block = std::malloc(16 << 20);
  std::free(block);
}

// gRPC would stop and start its threads whenever its last object goes and another comes.
void KeepGrpcRunning() {
  [[maybe_unused]] static const bool kIsRunning = [] {
    // Those threads may use TLS while the process exits.
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT | OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
    KeepFreedPages();
    grpc_init();
    grpc::EnableDefaultHealthCheckService(true);
    return true;
  }();
}

grpc::Slice SliceOf(std::string_view bytes, OF_Buffer* owner) {
  if (owner == nullptr) return {bytes.data(), bytes.size()};
  detail::Retain(owner);
  const auto release = [](void* buffer) { detail::Release(static_cast<OF_Buffer*>(buffer)); };
  return {const_cast<char*>(bytes.data()), bytes.size(), release, owner};
}

template <typename Context, typename Call>
class GrpcStream final : public Stream {
 public:
  GrpcStream(Context* context, Call* call) : context_(context), call_(call) {}

  bool Write(std::string_view head, std::string_view body, OF_Buffer* owner) override {
    const grpc::Slice slices[] = {SliceOf(head, nullptr), SliceOf(body, owner)};
    return call_->Write(ByteBuffer(slices, body.empty() ? 1 : 2));
  }

  bool Read(std::vector<std::string_view>* pieces) override {
    pieces->clear();
    slices_.clear();
    if (ByteBuffer frame; !call_->Read(&frame) || !frame.Dump(&slices_).ok()) return false;
    for (const grpc::Slice& slice : slices_)
      pieces->emplace_back(reinterpret_cast<const char*>(slice.begin()), slice.size());
    return true;
  }

  std::string Peer() const override { return context_->peer(); }
  void Cancel() override { context_->TryCancel(); }

 private:
  Context* const context_;
  Call* const call_;
  std::vector<grpc::Slice> slices_;
};

std::shared_ptr<grpc::Channel> NewChannel(const Address& address, const std::optional<Tls>& tls) {
  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : kForBothEnds) arguments.SetInt(name, value);
  for (const auto& [name, value] : kForDialling) arguments.SetInt(name, value);
  return grpc::CreateCustomChannel(
      "dns:///" + address.text,
      tls ? grpc::SslCredentials({tls->authority, tls->key, tls->certificate})
          : grpc::InsecureChannelCredentials(),
      arguments);
}

std::shared_ptr<grpc::ServerCredentials> CredentialsToListen(const std::optional<Tls>& tls) {
  if (!tls) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls->authority;
  options.pem_key_cert_pairs.push_back({tls->key, tls->certificate});
  return grpc::SslServerCredentials(options);
}

class GrpcListener final : public Listener, private grpc::Service {
 public:
  explicit GrpcListener(Conversation conversation) : conversation_(std::move(conversation)) {
    using Handler = grpc::internal::BidiStreamingHandler<GrpcListener, ByteBuffer, ByteBuffer>;
    AddMethod(new grpc::internal::RpcServiceMethod(kMethod, kMethodType,
                                                   new Handler(&GrpcListener::Serve, this)));
  }

  ~GrpcListener() override {
    if (server_ == nullptr) return;
    server_->GetHealthCheckService()->Shutdown();
    server_->Shutdown(Clock::now());
  }

  bool Listen(const Address& address, const std::optional<Tls>& tls, int max_streams) {
    grpc::ServerBuilder builder;
    for (const auto& [name, value] : kForBothEnds) builder.AddChannelArgument(name, value);
    for (const auto& [name, value] : kForListening) builder.AddChannelArgument(name, value);
    builder.SetMaxReceiveMessageSize(kMaxFrameBytes);
    builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(max_streams));
    builder.AddListeningPort(address.text, CredentialsToListen(tls));
    builder.RegisterService(this);
    server_ = builder.BuildAndStart();
    return server_ != nullptr;
  }

 private:
  grpc::Status Serve(grpc::ServerContext* context,
                     grpc::ServerReaderWriter<ByteBuffer, ByteBuffer>* call) {
    GrpcStream stream(context, call);
    const Status status = Status::Adopt(detail::Guard([&] { return conversation_(&stream); }));
    return {static_cast<grpc::StatusCode>(status.code()),
            std::string(status.message().substr(0, kMaxStatusBytes))};
  }

  const Conversation conversation_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

Status DialStream(const Address& address, const std::optional<Tls>& tls,
                  const Conversation& conversation) {
  KeepGrpcRunning();
  const std::shared_ptr<grpc::Channel> channel = NewChannel(address, tls);
  grpc::ClientContext context;
  // With no connection the call is made all the same, as only its status says what is wrong.
  const bool is_connected = channel->WaitForConnected(Clock::now() + kConnectTime);
  if (!is_connected) context.set_deadline(Clock::now() + std::chrono::milliseconds(200));
  const std::unique_ptr<grpc::ClientReaderWriter<ByteBuffer, ByteBuffer>> call(
      grpc::internal::ClientReaderWriterFactory<ByteBuffer, ByteBuffer>::Create(
          channel.get(), grpc::internal::RpcMethod(kMethod, kMethodType), &context));
  GrpcStream stream(&context, call.get());
  Status status = is_connected ? conversation(&stream) : OkStatus();
  if (!status.ok()) context.TryCancel();
  const grpc::Status end = call->Finish();
  if (!status.ok()) return status;
  if (!is_connected) {
    const bool is_silent = end.error_code() == grpc::DEADLINE_EXCEEDED;
    return errors::Unavailable(is_silent ? "it does not answer" : end.error_message(),
                               ". Is it running, and does it ",
                               tls ? "use TLS with the same ca.pem?" : "do without TLS?");
  }
  if (end.ok() || end.error_code() == grpc::CANCELLED)
    return errors::Unavailable("it closed the connection");
  return {static_cast<error::Code>(end.error_code()), end.error_message()};
}

Status Listener::Start(const Address& address, const std::optional<Tls>& tls, int max_streams,
                       Conversation conversation, std::unique_ptr<Listener>* listener) {
  KeepGrpcRunning();
  auto made = std::make_unique<GrpcListener>(std::move(conversation));
  if (!made->Listen(address, tls, max_streams)) {
    return errors::Unavailable("cannot listen on ", address.text,
                               ": the port is taken, or the host is not this machine",
                               tls ? ", or the TLS files do not fit together" : "");
  }
  *listener = std::move(made);
  return OkStatus();
}

}  // namespace opforge::distributed

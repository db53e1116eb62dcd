#include "distributed/transport/frames.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <utility>

#include "framework/host/tensors.h"
#include "opforge/base/errors.h"
#include "runtime/files/elements.h"

namespace opforge::distributed {
namespace {

constexpr size_t kChunkBytes = size_t{4} << 20;
// Tensors go in the envelope while they fit in this: a frame costs more than copying them does.
constexpr size_t kEnvelopeRoom = size_t{128} << 10;
constexpr size_t kLengthBytes = sizeof(uint64_t);

// What protobuf puts before the bytes of an envelope that has only a `chunk`.
std::string ChunkPrefix(size_t size) {
  constexpr int kLengthDelimited = 2;
  uint8_t prefix[16] = {wire::Envelope::kChunkFieldNumber << 3 | kLengthDelimited};
  return {prefix, google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(size, prefix + 1)};
}

Status AllocateBytes(uint64_t size, Tensor* bytes) {
  const TensorShape shape({static_cast<int64_t>(size)});
  return host::AllocateTensor(DT_UINT8, shape.abi(), &bytes->abi());
}

// The host keeps a small block with the thread that frees it, and that is never the one that reads
// the stream. So its blocks would pile up unused, and these come from malloc.
Status AllocateReceived(DataType dtype, const TensorShape& shape, uint64_t size, Tensor* tensor) {
  if (size > host::allocator::kMaxSmall)
    return host::AllocateTensor(dtype, shape.abi(), &tensor->abi());
  *tensor = Tensor(dtype, shape);
  tensor->abi().buffer->flags |= OF_BUFFER_HOST_MADE;
  return OkStatus();
}

Tensor JoinStrings(const Tensor& tensor) {
  const Span<OF_String> strings(static_cast<const OF_String*>(tensor.data()), tensor.NumElements());
  size_t size = strings.size() * kLengthBytes;
  for (const OF_String text : strings) size += text.size;
  Tensor joined;
  if (!AllocateBytes(size, &joined).ok()) throw std::bad_alloc();
  auto* length = static_cast<uint64_t*>(joined.data());
  auto* out = reinterpret_cast<char*>(length + strings.size());
  for (const OF_String text : strings) {
    *length++ = text.size;
    out = std::copy_n(text.data, text.size, out);
  }
  return joined;
}

Status ReadShape(const wire::Tensor& head, TensorShape* shape) {
  if (head.dims_size() > OF_MAX_RANK)
    return errors::InvalidArgument("it has ", head.dims_size(), " dimensions");
  *shape = TensorShape(Span<int64_t>(head.dims().data(), head.dims_size()));
  const bool is_sound = host::TensorBytes(head.dtype(), shape->abi()) >= 0;
  return is_sound ? OkStatus() : host::AllocationFailure(head.dtype(), shape->abi());
}

// `tensor` is what JoinStrings made, and has room for all the lengths.
Status SplitStrings(const wire::Tensor& head, Tensor* tensor) {
  TensorShape shape;
  OPFORGE_RETURN_IF_ERROR(ReadShape(head, &shape));
  Tensor views;
  OPFORGE_RETURN_IF_ERROR(host::AllocateTensor(head.dtype(), shape.abi(), &views.abi()));
  const auto* lengths = static_cast<const uint64_t*>(tensor->data());
  std::string_view rest = tensor->tensor_data().substr(shape.num_elements() * kLengthBytes);
  for (int64_t i = 0; i < shape.num_elements(); ++i) {
    if (lengths[i] > rest.size()) return errors::InvalidArgument("string ", i, " is cut short");
    static_cast<OF_String*>(views.data())[i] = {rest.data(), lengths[i]};
    rest.remove_prefix(lengths[i]);
  }
  Tensor strings;
  OPFORGE_RETURN_IF_ERROR(host::CopyTensor(views, &strings));
  *tensor = std::move(strings);
  return OkStatus();
}

// From the elements as they are on the wire.
Status Complete(const wire::Tensor& head, Tensor* tensor) {
  if (!head.has_chunked()) runtime::CopyElements(head.content(), tensor);
  if (tensor->dtype() == DT_BOOL) runtime::CopyElements(tensor->tensor_data(), tensor);
  return detail::IsText(head.dtype()) ? SplitStrings(head, tensor) : OkStatus();
}

[[noreturn]] void Malformed(std::string_view what) {
  throw Error(errors::InvalidArgument("what came is not OpForge's protocol: ", what));
}

}  // namespace

bool WriteMessage(Message message, Stream* stream, Bypass* bypass) {
  std::vector<Tensor> chunked;
  size_t room = kEnvelopeRoom;
  for (const Tensor& tensor : message.tensors) {
    wire::Tensor& head = *message.envelope.add_tensors();
    head.set_dtype(tensor.dtype());
    for (const int64_t size : tensor.shape().dim_sizes()) head.add_dims(size);
    const Tensor elements = detail::IsText(tensor.dtype()) ? JoinStrings(tensor) : tensor;
    const std::string_view bytes = elements.tensor_data();
    if (bytes.size() <= room) {
      head.set_content(std::string(bytes));
      room -= bytes.size();
    } else {
      head.set_chunked(bytes.size());
      chunked.push_back(elements);
      head.set_bypasses(bypass->Carries(bytes.size()));
      if (head.bypasses()) *message.envelope.mutable_invitation() += bypass->Invite();
    }
  }
  if (!stream->Write(message.envelope.SerializeAsString(), {}, nullptr)) return false;

  for (const Tensor& elements : chunked) {
    if (bypass->Carries(elements.tensor_data().size())) {
      if (!bypass->Write(elements.tensor_data(), stream)) return false;
      continue;
    }
    // Memory that a caller has lent may be gone before the stream lets go of it.
    OF_Buffer* owner = host::IsHostMade(elements.abi().buffer) ? elements.abi().buffer : nullptr;
    for (std::string_view rest = elements.tensor_data(); !rest.empty();) {
      const std::string_view chunk = rest.substr(0, kChunkBytes);
      if (!stream->Write(ChunkPrefix(chunk.size()), chunk, owner)) return false;
      rest.remove_prefix(chunk.size());
    }
  }
  return true;
}

std::optional<Message> MessageReader::Next() {
  if (!stream_->Read(&pieces_)) return std::nullopt;
  std::string frame;
  for (const std::string_view piece : pieces_) frame += piece;
  Message message;
  if (!message.envelope.ParseFromString(frame)) Malformed("a frame is not an Envelope");
  if (!message.envelope.invitation().empty()) bypass_->Join(message.envelope.invitation());

  Status status;
  int64_t room = max_bytes_;
  for (const wire::Tensor& head : message.envelope.tensors()) {
    Tensor tensor;
    if (status.ok()) status = Allocate(head, &room, &tensor);
    char* const to = status.ok() ? static_cast<char*>(tensor.data()) : nullptr;
    const bool has_come = head.bypasses() ? bypass_->Read(head.chunked(), to, stream_)
                                          : ReadChunks(head.chunked(), to);
    if (!has_come) return std::nullopt;
    if (status.ok()) status = Complete(head, &tensor);
    if (status.ok()) message.tensors.push_back(std::move(tensor));
  }
  message.envelope.clear_tensors();
  message.envelope.clear_invitation();
  if (!status.ok()) message.Fail(errors::InContext(status, "cannot take in a tensor"));
  return message;
}

Status MessageReader::Allocate(const wire::Tensor& head, int64_t* room, Tensor* elements) const {
  TensorShape shape;
  OPFORGE_RETURN_IF_ERROR(ReadShape(head, &shape));
  const auto dtype = static_cast<DataType>(head.dtype());
  const uint64_t size = head.has_chunked() ? head.chunked() : head.content().size();
  if (size > static_cast<uint64_t>(std::min(*room, detail::kMaxTensorBytes))) {
    return errors::ResourceExhausted(dtype, shape, " has ", size, " bytes, and this task takes ",
                                     max_bytes_, " in one message. Raise its --max-message-bytes");
  }
  *room -= static_cast<int64_t>(size);
  if (detail::IsText(dtype)
          ? size < shape.num_elements() * kLengthBytes
          : size != static_cast<uint64_t>(host::TensorBytes(dtype, shape.abi()))) {
    return errors::InvalidArgument(dtype, shape, " cannot have ", size, " bytes");
  }
  return detail::IsText(dtype) ? AllocateBytes(size, elements)
                               : AllocateReceived(dtype, shape, size, elements);
}

bool MessageReader::ReadChunks(uint64_t bytes, char* to) {
  while (bytes > 0) {
    if (!stream_->Read(&pieces_)) return false;
    size_t missing = std::min<uint64_t>(bytes, kChunkBytes);
    bytes -= missing;
    const std::string whole_prefix = ChunkPrefix(missing);
    std::string_view prefix = whole_prefix;
    for (std::string_view piece : pieces_) {
      const size_t common = std::min(prefix.size(), piece.size());
      if (piece.substr(0, common) != prefix.substr(0, common) || piece.size() - common > missing)
        Malformed("a frame is not the chunk that was due");
      prefix.remove_prefix(common);
      piece.remove_prefix(common);
      missing -= piece.size();
      if (to != nullptr) to = std::copy(piece.begin(), piece.end(), to);
    }
    if (missing != 0) Malformed("a chunk is cut short");
  }
  return true;
}

}  // namespace opforge::distributed

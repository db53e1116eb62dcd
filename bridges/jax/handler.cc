// The XLA FFI handler that runs every op. It uses only the stage that executes, as that is the part
// of XLA's C API which has not changed from release to release.

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "bridges/common/kernel.h"
#include "bridges/jax/description.h"
#include "xla/ffi/api/c_api.h"

namespace opforge::bridges::jax {
namespace {

XLA_FFI_DataType ToXla(int32_t type) {
  switch (type) {
    case DT_BOOL:
      return XLA_FFI_DataType_PRED;
    case DT_INT8:
      return XLA_FFI_DataType_S8;
    case DT_INT16:
      return XLA_FFI_DataType_S16;
    case DT_INT32:
      return XLA_FFI_DataType_S32;
    case DT_INT64:
      return XLA_FFI_DataType_S64;
    case DT_UINT8:
      return XLA_FFI_DataType_U8;
    case DT_UINT16:
      return XLA_FFI_DataType_U16;
    case DT_UINT32:
      return XLA_FFI_DataType_U32;
    case DT_UINT64:
      return XLA_FFI_DataType_U64;
    case DT_HALF:
      return XLA_FFI_DataType_F16;
    case DT_BFLOAT16:
      return XLA_FFI_DataType_BF16;
    case DT_FLOAT:
      return XLA_FFI_DataType_F32;
    case DT_DOUBLE:
      return XLA_FFI_DataType_F64;
    case DT_COMPLEX64:
      return XLA_FFI_DataType_C64;
    case DT_COMPLEX128:
      return XLA_FFI_DataType_C128;
    default:
      return XLA_FFI_DataType_INVALID;
  }
}

class XlaFrame final : public Frame {
 public:
  explicit XlaFrame(const XLA_FFI_CallFrame& call) : call_(call) {}

  void ReadInput(int index, Tensor* tensor) override {
    const XLA_FFI_Buffer& buffer =
        Checked(call_.args.args, call_.args.size, index, tensor->dtype());
    std::copy_n(buffer.dims, buffer.rank, SetRank(buffer.rank, tensor));
    tensor->abi().data = buffer.data;
  }

  void* AllocateOutput(int index, DataType type, const TensorShape& shape) override {
    const XLA_FFI_Buffer& buffer = Checked(call_.rets.rets, call_.rets.size, index, type);
    const Span<int64_t> sizes = shape.dim_sizes(), expected(buffer.dims, buffer.rank);
    if (!std::equal(sizes.begin(), sizes.end(), expected.begin(), expected.end())) {
      Refuse("the kernel gives it the shape ", shape, ", but JAX expects ", TensorShape(expected),
             ", from result_shapes or the op's shape rule");
    }
    return buffer.data;
  }

  void WriteStrings(int /*index*/, const Tensor& /*strings*/) override {
    Refuse("JAX has no strings");
  }

 private:
  static const XLA_FFI_Buffer& Checked(void** buffers, int64_t count, int index, DataType type) {
    if (index >= count || static_cast<XLA_FFI_Buffer*>(buffers[index])->dtype != ToXla(type)) {
      Refuse("the custom call has no buffer ", index, " of type ", type);
    }
    return *static_cast<XLA_FFI_Buffer*>(buffers[index]);
  }

  const XLA_FFI_CallFrame& call_;
};

// One kernel for each description, kept for good. Finding one takes no lock.
class Kernels {
 public:
  LiveKernel& Find(Span<int64_t> words) {
    std::atomic<Entry*>& bucket = buckets_[static_cast<uint64_t>(words[0]) % kNumBuckets];
    Entry* entry = Search(bucket, words);
    return (entry != nullptr ? entry : Add(&bucket, words))->kernel;
  }

 private:
  static constexpr size_t kNumBuckets = 4096;

  struct Entry {
    std::vector<int64_t> words;
    Entry* next;
    LiveKernel kernel;
  };

  static Entry* Search(const std::atomic<Entry*>& bucket, Span<int64_t> words) {
    Entry* entry = bucket.load(std::memory_order_acquire);
    while (entry != nullptr &&
           !std::equal(words.begin(), words.end(), entry->words.begin(), entry->words.end())) {
      entry = entry->next;
    }
    return entry;
  }

  [[gnu::noinline]] Entry* Add(std::atomic<Entry*>* bucket, Span<int64_t> words) {
    const std::lock_guard lock(mutex_);
    if (Entry* entry = Search(*bucket, words)) return entry;
    const Description read = ReadDescription(words);
    auto* entry = new Entry{{words.begin(), words.end()}, bucket->load(), {read.op, read.use}};
    bucket->store(entry, std::memory_order_release);
    return entry;
  }

  std::mutex mutex_;
  std::atomic<Entry*> buckets_[kNumBuckets] = {};
};

Kernels kernels;

Span<int64_t> DescriptionOf(const XLA_FFI_Attrs& attrs) {
  const bool is_array = attrs.size == 1 && attrs.types[0] == XLA_FFI_AttrType_ARRAY;
  const auto* array = is_array ? static_cast<const XLA_FFI_Array*>(attrs.attrs[0]) : nullptr;
  if (array == nullptr || array->dtype != XLA_FFI_DataType_S64 || array->size == 0) {
    Refuse("the custom call needs one attribute, an array of int64, as opforge.jax gives it");
  }
  return {static_cast<const int64_t*>(array->data), array->size};
}

// When the handler is registered, XLA calls it to ask what it was built for.
bool AnswersQuestion(XLA_FFI_Extension_Base* extension) {
  if (extension == nullptr || extension->type != XLA_FFI_Extension_Metadata) return false;
  XLA_FFI_Metadata& metadata = *reinterpret_cast<XLA_FFI_Metadata_Extension*>(extension)->metadata;
  metadata.api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, XLA_FFI_API_MAJOR,
                          XLA_FFI_API_MINOR};
  metadata.traits = 0;
  return true;
}

[[gnu::noinline]] XLA_FFI_Error* ToXlaError(const XLA_FFI_Api& api, const Status& status) {
  const std::string message(status.message());
  // Both number their codes as gRPC does.
  const int32_t code = status.code() <= error::UNAUTHENTICATED ? status.code() : error::UNKNOWN;
  XLA_FFI_Error_Create_Args arguments = {XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr,
                                         message.c_str(), static_cast<XLA_FFI_Error_Code>(code)};
  return api.XLA_FFI_Error_Create(&arguments);
}

}  // namespace

extern "C" OF_EXPORT XLA_FFI_Error* OpForgeXlaHandler(XLA_FFI_CallFrame* call) {
  if (AnswersQuestion(call->extension_start)) return nullptr;
  OF_Status* failure = Guard([&] {
    XlaFrame frame(*call);
    kernels.Find(DescriptionOf(call->attrs)).Current().Run(&frame);
    return OkStatus();
  });
  return failure == nullptr ? nullptr : ToXlaError(*call->api, Status::Adopt(failure));
}

}  // namespace opforge::bridges::jax

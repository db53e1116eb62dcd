// The XLA FFI handler that runs every op. It uses only the execute stage, because that part of
// XLA's C API is stable across releases.

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "bridges/common/kernel.h"
#include "bridges/jax/description.h"
#include "bridges/jax/gpu_call.h"
#include "opforge/base/foreign_types.h"
#include "opforge/base/short_array.h"
#include "xla/ffi/api/c_api.h"

namespace opforge::bridges::jax {
namespace {

DataType FromXla(XLA_FFI_DataType type) {
  static constexpr auto kByNumber = [] {
    std::array<DataType, 64> types = {};
    for (const detail::ForeignType& row : detail::kForeignTypes) {
      if (row.xla != 0) types[row.xla] = row.dtype;
    }
    return types;
  }();
  return static_cast<size_t>(type) < kByNumber.size() ? kByNumber[type] : DT_INVALID;
}

// Wraps XLA's buffers in tensors that own nothing. The host checks their types and shapes.
void Borrow(void* const* buffers, int64_t count, OF_Tensor* tensors) {
  for (int64_t i = 0; i < count; ++i) {
    const auto& buffer = *static_cast<const XLA_FFI_Buffer*>(buffers[i]);
    OF_Tensor& tensor = tensors[i];
    tensor.dtype = FromXla(buffer.dtype);
    tensor.maker_bits = 0;
    tensor.data = buffer.data;
    tensor.buffer = nullptr;
    tensor.make_writable = nullptr;
    tensor.shape.rank = buffer.rank;
    tensor.shape.long_dims = buffer.rank > OF_INLINE_RANK ? buffer.dims : nullptr;
    tensor.shape.long_dims_owner = nullptr;
#pragma GCC unroll 5
    for (int d = 0; d < OF_INLINE_RANK; ++d) {
      tensor.shape.inline_dims[d] = d < buffer.rank ? buffer.dims[d] : 0;
    }
  }
}

// A call of a stateful op has a token as its last operand and result, which only orders the calls.
int64_t CountTensors(void* const* buffers, int64_t count) {
  const bool has_token =
      count > 0 &&
      static_cast<const XLA_FFI_Buffer*>(buffers[count - 1])->dtype == XLA_FFI_DataType_TOKEN;
  return has_token ? count - 1 : count;
}

// The kernel that a call runs.
struct Target {
  LiveKernel* kernel;
  uint64_t generation;  // The version of the op whose gradient the program contains, or 0.
};

void Run(const Target& target, const XLA_FFI_Args& inputs, const XLA_FFI_Rets& outputs,
         const GpuCall* gpu) {
  const FrameKernel& kernel = target.kernel->Current();
  const OF_Node& node = kernel.node();
  if (target.generation != 0 && target.generation != kernel.generation()) {
    throw Error(errors::FailedPrecondition(
        View(node.op), " has been reloaded since this program was compiled with its gradient. ",
        "Lower and compile the function again"));
  }
  if (CountTensors(inputs.args, inputs.size) != node.num_inputs ||
      CountTensors(outputs.rets, outputs.size) != node.num_outputs) {
    Refuse(View(node.op), ": the custom call has the wrong number of operands or results");
  }
  detail::ShortArray<OF_Tensor> tensors(node.num_inputs + node.num_outputs);
  Borrow(inputs.args, node.num_inputs, tensors.data());
  Borrow(outputs.rets, node.num_outputs, tensors.data() + node.num_inputs);
  if (gpu != nullptr) return gpu->Run(kernel, tensors.data());
  kernel.RunInto(tensors.data(), tensors.data() + node.num_inputs);
}

// XLA gives a call no state of its own, so each description that has been run is cached for ever
// with its kernel. A lookup takes no lock.
class Descriptions {
 public:
  explicit Descriptions(OF_Device* device = nullptr) : device_(device) {}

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
    Description read = ReadDescription(words);
    read.use.device = device_;
    auto* entry = new Entry{{words.begin(), words.end()}, bucket->load(), {read.op, read.use}};
    bucket->store(entry, std::memory_order_release);
    return entry;
  }

  OF_Device* const device_;
  std::mutex mutex_;
  std::atomic<Entry*> buckets_[kNumBuckets] = {};
};

Descriptions descriptions;

Descriptions& DescriptionsOn(OF_Device* device) {
  static std::mutex mutex;
  static auto* const all = new std::map<OF_Device*, Descriptions>;
  const std::lock_guard lock(mutex);
  return all->try_emplace(device, device).first->second;
}

// The attributes are the description, `use`, and optionally the op's generation, `version`.
Target TargetOf(const XLA_FFI_Attrs& attrs, Descriptions& known = descriptions) {
  const bool is_array = attrs.size >= 1 && attrs.types[0] == XLA_FFI_AttrType_ARRAY;
  const auto* array = is_array ? static_cast<const XLA_FFI_Array*>(attrs.attrs[0]) : nullptr;
  if (array == nullptr || array->dtype != XLA_FFI_DataType_S64 || array->size == 0) {
    Refuse("the custom call needs an attribute that is an array of int64, as opforge.jax gives it");
  }
  Target target = {&known.Find({static_cast<const int64_t*>(array->data), array->size}), 0};
  if (attrs.size == 2 && attrs.types[1] == XLA_FFI_AttrType_SCALAR) {
    const auto& scalar = *static_cast<const XLA_FFI_Scalar*>(attrs.attrs[1]);
    if (scalar.dtype == XLA_FFI_DataType_U64)
      target.generation = *static_cast<const uint64_t*>(scalar.value);
  }
  return target;
}

// XLA calls a handler at registration to ask for its API version. Returns whether this is that
// call.
bool AnswersQuestion(XLA_FFI_Extension_Base* extension) {
  if (extension == nullptr || extension->type != XLA_FFI_Extension_Metadata) return false;
  XLA_FFI_Metadata& metadata = *reinterpret_cast<XLA_FFI_Metadata_Extension*>(extension)->metadata;
  metadata.api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, XLA_FFI_API_MAJOR,
                          XLA_FFI_API_MINOR};
  metadata.traits = 0;
  return true;
}

[[gnu::noinline]] XLA_FFI_Error* ToXlaError(const XLA_FFI_Api& api, const Status& status) {
  const std::string message = MessageOf(status);
  // XLA and OpForge both number their codes as gRPC does.
  const int32_t code = status.code() <= error::UNAUTHENTICATED ? status.code() : error::UNKNOWN;
  XLA_FFI_Error_Create_Args arguments = {XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr,
                                         message.c_str(), static_cast<XLA_FFI_Error_Code>(code)};
  return api.XLA_FFI_Error_Create(&arguments);
}

template <typename Body>
XLA_FFI_Error* Handle(XLA_FFI_CallFrame* call, Body body) {
  if (AnswersQuestion(call->extension_start)) return nullptr;
  OF_Status* failure = Guard([&] {
    body();
    return OkStatus();
  });
  return failure == nullptr ? nullptr : ToXlaError(*call->api, Status::Adopt(failure));
}

// XLA stores attributes separately for each call, and in a long program the cache misses from
// reading them cost as much as the rest of the call. XLA passes a handler no user pointer, so there
// is a fixed pool of handlers. Each is bound to one description, and needs no attribute.
struct Slot {
  std::vector<int64_t> words;
  uint64_t generation;
  std::atomic<LiveKernel*> kernel;
};

constexpr size_t kNumSlots = 256;
Slot* const slots = new Slot[kNumSlots]();
std::atomic<size_t> num_slots_taken = 0;

[[gnu::noinline]] XLA_FFI_Error* HandleSlot(XLA_FFI_CallFrame* call, size_t index) {
  return Handle(call, [call, &slot = slots[index]] {
    if (slot.kernel.load(std::memory_order_acquire) == nullptr)
      slot.kernel = &descriptions.Find(slot.words);
    Run({slot.kernel.load(std::memory_order_acquire), slot.generation}, call->args, call->rets,
        nullptr);
  });
}

template <size_t kIndex>
XLA_FFI_Error* SlotHandler(XLA_FFI_CallFrame* call) {
  return HandleSlot(call, kIndex);
}

template <size_t... kIndices>
XLA_FFI_Handler* HandlerOfSlot(size_t index, std::index_sequence<kIndices...> /*all*/) {
  static constexpr XLA_FFI_Handler* kHandlers[] = {SlotHandler<kIndices>...};
  return kHandlers[index];
}

}  // namespace

// Runs the op that the call's attribute describes.
extern "C" OF_EXPORT XLA_FFI_Error* OpForgeXlaHandler(XLA_FFI_CallFrame* call) {
  return Handle(call, [&] { Run(TargetOf(call->attrs), call->args, call->rets, nullptr); });
}

// Does what OpForgeXlaHandler does, on the call's GPU and stream.
extern "C" OF_EXPORT XLA_FFI_Error* OpForgeXlaGpuHandler(XLA_FFI_CallFrame* call) {
  return Handle(call, [&] {
    const GpuCall gpu(*call);
    Run(TargetOf(call->attrs, DescriptionsOn(gpu.device())), call->args, call->rets, &gpu);
  });
}

// Returns a handler that is bound to this description and generation, or null if the pool is empty.
extern "C" OF_EXPORT XLA_FFI_Handler* OpForgeXlaHandlerFor(const int64_t* words, size_t count,
                                                           uint64_t generation) {
  const size_t index = num_slots_taken++;
  if (index >= kNumSlots) return nullptr;
  slots[index].words.assign(words, words + count);
  slots[index].generation = generation;
  return HandlerOfSlot(index, std::make_index_sequence<kNumSlots>());
}

}  // namespace opforge::bridges::jax

#include "framework/compat/torch/aten/call_scope.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "opforge/compat/torch/parallel.h"

namespace opforge::aten {
namespace {

thread_local CallScope* current = nullptr;
thread_local bool is_grad_enabled = true;
// The index of the part of a parallel loop that this thread is running, or -1 outside such a loop.
thread_local int part_number = -1;

GpuFunctions gpu_functions = {};

struct RunningCalls {
  static RunningCalls& Get() {
    static auto* const calls = new RunningCalls;
    return *calls;
  }

  std::mutex mutex;
  std::vector<CallScope*> list;
};

}  // namespace

// Finds a kernel call in which to run standard ops. A thread that the extension started itself,
// such as an OpenMP thread, has no current call. Such a thread borrows one of the plugin's running
// calls, which cannot end until this object is destroyed.
class BorrowedCall {
 public:
  explicit BorrowedCall(const char* op) : call_(current) {
    if (call_ != nullptr) return;
    RunningCalls& calls = RunningCalls::Get();
    const std::lock_guard lock(calls.mutex);
    TORCH_CHECK(!calls.list.empty(),
                "tensors can be computed with only while one of the plugin's functions runs, but ",
                op, " was needed before or after that");
    ++(call_ = calls.list.back())->num_borrowers_;
  }
  BorrowedCall(const BorrowedCall&) = delete;
  ~BorrowedCall() {
    if (call_ != current) --call_->num_borrowers_;
  }

  OpKernelContext* context() const { return call_->context; }

 private:
  CallScope* call_;
};

bool may_draw_random_numbers = false;

CallScope::CallScope(OpKernelContext* kernel_context)
    : context(kernel_context), outer_(current), was_grad_enabled_(is_grad_enabled) {
  RunningCalls& calls = RunningCalls::Get();
  const std::lock_guard lock(calls.mutex);
  calls.list.push_back(this);
  current = this;
  is_grad_enabled = true;
}

CallScope::~CallScope() {
  current = outer_;
  is_grad_enabled = was_grad_enabled_;
  RunningCalls& calls = RunningCalls::Get();
  {
    const std::lock_guard lock(calls.mutex);
    calls.list.erase(std::find(calls.list.begin(), calls.list.end(), this));
  }
  while (num_borrowers_ != 0) std::this_thread::yield();
}

CallScope* CallScope::Current() { return current; }

at::Device CallScope::device() const {
  if (context->stream() == nullptr) return at::kCPU;
  const std::string name(detail::View(context->abi_frame()->device));
  return "cuda" + name.substr(name.rfind(':'));
}

at::Tensor CallStandard(const char* op, at::TensorList inputs, at::IntArrayRef sizes,
                        at::ScalarType type, std::initializer_list<detail::EmittedAttr> attrs,
                        In extra) {
  const at::NoGradGuard unrecorded;
  const at::Device device = inputs[0].device();
  if (device.is_meta() || at::multiply_integers(sizes) == 0)
    return at::empty(sizes, at::dtype(type).device(device));

  const BorrowedCall call(op);
  const std::string name = StrCat("OpForge>", op);  // The plugin may have an op of the same name.
  std::vector<Tensor> results;
  const auto run = [&](bool on_cpu) {
    Tensors dense(inputs.size() + 1);
    std::vector<Tensor> tensors;
    for (In input : inputs)
      tensors.push_back(ToSdk(on_cpu ? input.cpu() : input, &dense[tensors.size()]));
    if (extra.defined()) tensors.push_back(ToSdk(extra, &dense.back()));
    const std::vector<detail::CallArgument> arguments(tensors.begin(), tensors.end());
    std::vector<detail::EmittedAttr> all_attrs = attrs;
    if (on_cpu && call.context()->stream() != nullptr) all_attrs.emplace_back("_on_cpu", on_cpu);
    return detail::CallFromKernel<std::vector<Tensor>, detail::EmittedAttr>(
        call.context()->abi_frame(), name, arguments, all_attrs, &results);
  };
  Status status = run(device.is_cpu());
  // The GPU has no kernel for this op, or none for these types.
  if (status.code() == error::NOT_FOUND && !device.is_cpu()) status = run(true);
  if (!status.ok()) throw Error(status);
  results[0].abi().make_writable = nullptr;
  return FromSdk(results[0]).view(sizes).to(device);
}

bool UseGpu(GpuFunctions functions) noexcept { return gpu_functions = functions, true; }

const GpuFunctions* Gpu() { return gpu_functions.copy == nullptr ? nullptr : &gpu_functions; }

void* CurrentStream() { return current == nullptr ? nullptr : current->context->stream(); }

void ParallelFor(int64_t begin, int64_t end, int64_t grain, RangeBody body, const void* user) {
  if (begin >= end) return;
  const int64_t most = at::divup(end - begin, std::max<int64_t>(grain, 1));
  const int64_t parts = part_number >= 0 ? 1 : std::min<int64_t>(at::get_num_threads(), most);
  if (parts == 1) return body(user, begin, end);

  CallScope* const call = current;
  const bool records = is_grad_enabled;
  const int64_t step = at::divup(end - begin, parts);
  std::vector<std::exception_ptr> failures(parts);
  const auto run = [&](int64_t part) {
    CallScope* const outer = std::exchange(current, call);
    const at::AutoGradMode mode(records);
    part_number = static_cast<int>(part);
    try {
      const int64_t first = begin + part * step;
      if (first < end) body(user, first, std::min(first + step, end));
    } catch (...) {
      failures[part] = std::current_exception();
    }
    part_number = -1;
    current = outer;
  };
  constexpr int64_t kWorthAThread = 1 << 30;
  call->context->ParallelFor(parts, kWorthAThread, [&](int64_t first, int64_t last) {
    while (first < last) run(first++);
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace opforge::aten

namespace at {

namespace aten = opforge::aten;

bool GradMode::is_enabled() { return aten::is_grad_enabled; }
void GradMode::set_enabled(bool is_enabled) { aten::is_grad_enabled = is_enabled; }

TypeMeta get_default_dtype() {
  const aten::CallScope* call = aten::CallScope::Current();
  return TypeMeta(call != nullptr ? call->default_type : kFloat);
}

ScalarType autocast::get_autocast_dtype(DeviceType device) {
  const aten::CallScope* call = aten::CallScope::Current();
  if (call != nullptr && call->autocast_type) return *call->autocast_type;
  return device == kCPU ? kBFloat16 : kHalf;
}

int get_num_threads() {
  return aten::current == nullptr ? 1 : aten::current->context->num_threads();
}
int get_thread_num() { return std::max(aten::part_number, 0); }
bool in_parallel_region() { return aten::part_number >= 0; }

}  // namespace at

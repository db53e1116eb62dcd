// Launching a function on a GPU, and learning whether it failed there.

#ifndef OPFORGE_SDK_FUNCTION_GPU_LAUNCH_H_
#define OPFORGE_SDK_FUNCTION_GPU_LAUNCH_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "opforge/cuda.h"
#include "opforge/sdk/function/failure.h"
#include "opforge/sdk/function/gpu_memory.h"

// nvcc only warns if GPU code calls a function that is not marked __device__, and then omits the
// call. These pragmas make that warning an error.
#ifdef __NVCC__
#pragma nv_diag_error 20011, 20014
#endif

namespace opforge::function_detail {

// The kernel call in which a body runs. Each method throws if it fails.
class GpuCall : public OpKernelContext {
 public:
  explicit GpuCall(OF_Frame* frame) : OpKernelContext(nullptr, frame) {}

  // Returns memory on the GPU that is not initialised. The stream may use it after the call.
  void* Allocate(DataType dtype, int64_t count) {
    Require(allocate_temp(dtype, TensorShape({count}), &temporaries_.emplace_back()));
    return temporaries_.back().data();
  }

  template <typename Body, typename... Args>
  void Launch(int64_t count, Body body, Args... arguments) const {
    Require(cuda::Launch(this, count, body, arguments...));
  }

  FailureNote* NewNote() {
    void* const note = Allocate(DT_UINT8, sizeof(FailureNote));
    Require(cuda::Check(cudaMemsetAsync(note, 0, sizeof(FailureNote), cuda::Stream(this)),
                        "cudaMemsetAsync"));
    return static_cast<FailureNote*>(note);
  }

  // Waits for the stream, and throws the failure that a thread has written in the note, if any.
  void Await(const FailureNote* note) const {
    FailureNote copy;
    const cudaStream_t stream = cuda::Stream(this);
    Require(cuda::Check(cudaMemcpyAsync(&copy, note, sizeof(copy), cudaMemcpyDeviceToHost, stream),
                        "cudaMemcpyAsync"));
    Require(cuda::Check(cudaStreamSynchronize(stream), "the function's kernel"));
    if (copy.is_taken != 0) Raise(std::string_view(copy.text, copy.size));
  }

 private:
  static void Require(Status status) { detail::ThrowIfFailed(status.Release()); }

  std::vector<Tensor> temporaries_;
};

// Calls `Task::Run(arguments, lane, i)` for each element i. The thread `lane` takes the elements
// lane, lane + lanes, and so on.
template <typename Function, typename Task,
          typename = std::make_index_sequence<Signature<Function>::kCount>>
struct GpuKernel;

template <typename Function, typename Task, size_t... k>
struct GpuKernel<Function, Task, std::index_sequence<k...>> {
  static void Launch(GpuCall* call, const OF_FunctionArgument* given, int64_t count, int64_t lanes,
                     bool can_fail) {
    FailureNote* const note = can_fail ? call->NewNote() : nullptr;
    const GpuKernel kernel = {
        count, lanes, {{given[k], Signature<Function>::kParameters[k].rank}...}};
    call->Launch(lanes, kernel, note, (given[k].is_attr != 0 ? nullptr : given[k].values)...,
                 given[k].tangents[0]..., given[k].tangents[1]..., given[k].gradient...);
    if (can_fail) call->Await(note);
  }

  template <size_t>
  using Address = void*;

  __device__ void operator()(int64_t lane, FailureNote* note, Address<k>... values,
                             Address<k>... first, Address<k>... second,
                             Address<k>... gradients) const {
    const OF_FunctionArgument whole[] = {arguments[k].With(values, first, second, gradients)...};
#ifdef __CUDA_ARCH__
    CurrentNote() = note;
    for (int64_t i = lane; i < count; i += lanes) Task::Run(whole, lane, i);
#else
    // Only the GPU simulator runs this branch, and in the simulator a function fails by throwing.
    try {
      for (int64_t i = lane; i < count; i += lanes) Task::Run(whole, lane, i);
    } catch (const Error& error) {
      if (std::exchange(note->is_taken, 1) == 0) note->Append(error.what());
    }
#endif
  }

  int64_t count;
  int64_t lanes;
  GpuArgument<Signature<Function>::kHighestRank> arguments[sizeof...(k)];
};

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_GPU_LAUNCH_H_

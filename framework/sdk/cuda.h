// For GPU kernels: the call's stream, a launch helper, and cuBLAS. Needs CUDA 12 or later.
//
//   struct Twice {
//     __host__ __device__ void operator()(int64_t i, const float* x, float* y) const {
//       y[i] = 2 * x[i];
//     }
//   };
//   OP_REQUIRES_OK(context, cuda::Launch(context, count, Twice(), x, y));
//
// During a kernel's constructor and Compute, its GPU is the thread's current device. The kernel
// need not wait for work that it queues on the call's stream.

#ifndef OPFORGE_CUDA_H_
#define OPFORGE_CUDA_H_

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

#include "opforge/op.h"

// Returns a cuBLAS function, as in OPFORGE_CUBLAS(cublasSaxpy_v2)(blas.handle(), ...). The library
// is opened on first use, so the plugin also loads on a machine without cuBLAS. On such a machine
// this macro throws an Error.
#ifndef OPFORGE_CUBLAS
#define OPFORGE_CUBLAS(function)                                                               \
  ([] {                                                                                        \
    static void* const found = ::opforge::cuda::detail::FindInCublas(OPFORGE_SPELL(function)); \
    return reinterpret_cast<decltype(::opforge::cuda::detail::Exported(&function))>(found);    \
  }())
#define OPFORGE_SPELL(expanded) #expanded

namespace opforge::cuda::detail {

// Selects the overload that the library exports. cuBLAS's header adds inline overloads of three
// functions, which take an older compute type.
template <typename Function>
Function* Exported(Function* function);

template <typename Input, typename Output, typename... Count>
using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, Input, cudaDataType, int, Input, cudaDataType, int,
                              const void*, Output, cudaDataType, int, Count..., cublasComputeType_t,
                              cublasGemmAlgo_t);
using Single = GemmEx<const void*, void*>;
using Batched = GemmEx<const void* const*, void* const*, int>;
using Stride = long long;  // NOLINT(google-runtime-int): cuBLAS has this very type.
using StridedBatched = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int,
                                      int, int, const void*, const void*, cudaDataType, int, Stride,
                                      const void*, cudaDataType, int, Stride, const void*, void*,
                                      cudaDataType, int, Stride, int, cublasComputeType_t,
                                      cublasGemmAlgo_t);
Single* Exported(Single* function);
Batched* Exported(Batched* function);
StridedBatched* Exported(StridedBatched* function);

}  // namespace opforge::cuda::detail
#endif

namespace opforge::cuda {
namespace detail {

// cuBLAS 12 and 13 have the same interface. A copy that the process has already loaded is
// preferred, because a framework from pip keeps its cuBLAS outside the library search path.
inline void* FindInCublas(const char* function) {
  static void* const library = [] {
    const std::string own = StrCat("libcublas.so.", CUBLAS_VER_MAJOR);
    for (const int mode : {RTLD_NOLOAD, 0}) {
      for (const char* file : {own.c_str(), "libcublas.so.13", "libcublas.so.12"}) {
        if (void* opened = dlopen(file, RTLD_NOW | RTLD_LOCAL | mode)) return opened;
      }
    }
    throw Error(errors::FailedPrecondition(
        "cannot use cuBLAS: ", dlerror(),
        ". Install cuBLAS 12 or 13, or add its folder to LD_LIBRARY_PATH"));
  }();
  if (void* found = dlsym(library, function)) return found;
  throw Error(errors::FailedPrecondition("cannot use cuBLAS: ", dlerror()));
}

}  // namespace detail

// Returns the stream on which this call of the kernel must put its work.
inline cudaStream_t Stream(const OpKernelContext* context) {
  return static_cast<cudaStream_t>(context->stream());
}

// Returns the result of the CUDA call that `what` names, as a Status. It also clears CUDA's last
// error, so that a failure is not reported twice.
inline Status Check(cudaError_t result, std::string_view what) {
  if (result == cudaSuccess) return OkStatus();
  static_cast<void>(cudaGetLastError());
  return Status(result == cudaErrorMemoryAllocation ? error::RESOURCE_EXHAUSTED : error::INTERNAL,
                StrCat(what, " failed: ", cudaGetErrorString(result)));
}

// Returns the result of the cuBLAS call that `what` names, as a Status.
inline Status Check(cublasStatus_t result, std::string_view what) {
  if (result == CUBLAS_STATUS_SUCCESS) return OkStatus();
  return Status(result == CUBLAS_STATUS_ALLOC_FAILED ? error::RESOURCE_EXHAUSTED : error::INTERNAL,
                StrCat(what, " failed: ", OPFORGE_CUBLAS(cublasGetStatusString)(result)));
}

// A cuBLAS handle on the call's stream, which no other thread uses while this object lives. It has
// the default math mode, so no TF32, and takes scalars from the host. The constructor throws an
// Error if it cannot get a handle.
class Blas {
 public:
  // Borrows a handle for the current GPU and the call's stream, and makes one if none is free.
  explicit Blas(const OpKernelContext* context) {
    Key key(0, Stream(context));
    Require(Check(cudaGetDevice(&key.first), "cudaGetDevice"));
    {
      const std::lock_guard lock(spares().mutex);
      lease_ = spares().handles.extract(key);
    }
    if (lease_.empty()) lease_ = Create(key);
    Require(Check(OPFORGE_CUBLAS(cublasSetMathMode)(handle(), CUBLAS_DEFAULT_MATH),
                  "cublasSetMathMode"));
    Require(Check(OPFORGE_CUBLAS(cublasSetPointerMode)(handle(), CUBLAS_POINTER_MODE_HOST),
                  "cublasSetPointerMode"));
  }
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;
  ~Blas() {
    const std::lock_guard lock(spares().mutex);
    spares().handles.insert(std::move(lease_));
  }

  // Returns the handle, which must not be destroyed, or used after this object is gone.
  cublasHandle_t handle() const { return lease_.mapped(); }

 private:
  using Key = std::pair<int, cudaStream_t>;
  using Handles = std::multimap<Key, cublasHandle_t>;

  // Creating a handle takes milliseconds, so handles are cached for ever, by device and stream.
  struct Spares {
    std::mutex mutex;
    Handles handles;
  };
  static Spares& spares() {
    static auto* const kept = new Spares;
    return *kept;
  }

  static void Require(const Status& status) {
    if (!status.ok()) throw Error(status);
  }

  static Handles::node_type Create(Key key) {
    Handles made;
    cublasHandle_t& handle = made.emplace(key, nullptr)->second;
    Require(Check(OPFORGE_CUBLAS(cublasCreate)(&handle), "cublasCreate"));
    Require(Check(OPFORGE_CUBLAS(cublasSetStream)(handle, key.second), "cublasSetStream"));
    return made.extract(made.begin());
  }

  Handles::node_type lease_;
};

#ifdef __CUDACC__

namespace detail {

template <typename Body, typename... Args>
__global__ void ForEachIndex(int64_t count, Body body, Args... arguments) {
  const int64_t step = int64_t{gridDim.x} * blockDim.x;
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += step) {
    body(i, arguments...);
  }
}

}  // namespace detail

// Queues `body(i, arguments...)` on the call's stream for each i in [0, count), in any order. The
// count may be 0, and may exceed 32 bits.
template <typename Body, typename... Args>
Status Launch(const OpKernelContext* context, int64_t count, Body body, Args... arguments) {
  constexpr int64_t kThreads = 256, kMostBlocks = 1 << 16;
  if (count <= 0) return OkStatus();
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(static_cast<unsigned>(std::min((count - 1) / kThreads + 1, kMostBlocks)));
  config.blockDim = dim3(kThreads);
  config.stream = Stream(context);
  return Check(
      cudaLaunchKernelEx(&config, detail::ForEachIndex<Body, Args...>, count, body, arguments...),
      "a kernel launch");
}

#endif  // __CUDACC__

}  // namespace opforge::cuda

#endif  // OPFORGE_CUDA_H_

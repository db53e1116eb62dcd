// A CUDA source of an extension. The simulator has no `<<<...>>>`, so it takes the other spelling.

#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

#ifdef __NVCC__
#include <ATen/cuda/Atomic.cuh>

template <typename T>
__global__ void AddUp(torch::PackedTensorAccessor32<T, 1, torch::RestrictPtrTraits> x, T* total) {
  gpuAtomicAdd(total, x[threadIdx.x] * static_cast<T>(1));
}

torch::Tensor Total(const torch::Tensor& x) {
  if (!x.is_cuda()) return x.sum().to(x.dtype());
  torch::Tensor total = torch::zeros({}, x.options());
  AT_DISPATCH_ALL_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "total", [&] {
    AddUp<<<1, x.size(0), 0, at::cuda::getCurrentCUDAStream()>>>(
        x.packed_accessor32<scalar_t, 1, torch::RestrictPtrTraits>(), total.data_ptr<scalar_t>());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return total;
}

TORCH_LIBRARY_FRAGMENT(gpu_demo, m) { m.def("total", &Total); }
#endif

// Copies on the caller's stream, and then uses functions of ATen that have and lack a GPU kernel.
torch::Tensor Shuffle(const torch::Tensor& x) {
  TORCH_CHECK(x.is_cuda(), "x must be a CUDA tensor");
  const at::cuda::OptionalCUDAGuard guard(device_of(x));
  const torch::Tensor copy = torch::zeros_like(x);
  AT_CUDA_CHECK(cudaMemcpyAsync(copy.data_ptr(), x.data_ptr(), x.nbytes(), cudaMemcpyDeviceToDevice,
                                at::cuda::getCurrentCUDAStream()));
  copy.select(1, 0).fill_(7);
  const double offset = (torch::ones(2) + 1).sum().item<double>();
  return (copy.mm(x.t()) + offset).flip(0).cumsum(1) + copy.argmax(1);
}

TORCH_LIBRARY_FRAGMENT(gpu_demo, m) {
  m.def("shuffle(Tensor x) -> Tensor");
  m.impl("shuffle", torch::kCUDA, &Shuffle);
  m.impl("shuffle", torch::dispatch(c10::DispatchKey::Meta, [](const torch::Tensor& x) {
           return x.new_empty({x.size(0), x.size(0)});
         }));
}

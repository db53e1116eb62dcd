// Times MatMul beside plain cuBLAS, and a dense network's training step. Each figure is the best of
// many.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>

#include "opforge/cuda.h"
#include "opforge/nn.h"

using namespace opforge;

namespace {

void Require(const Status& status) {
  if (!status.ok()) throw Error(status);
}

template <typename Body>
double Seconds(Body body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Tensor Random(const TensorShape& shape) {
  std::mt19937 random(1);
  Tensor tensor(DT_FLOAT, shape);
  for (float& x : tensor.flat<float>()) x = std::uniform_real_distribution<float>()(random);
  return tensor;
}

// Both work on the same device memory and stream, and wait for their result.
void TimeMatMul(OF_Device* gpu) {
  constexpr int kSize = 4096;
  Tensor a, c;
  Require(Status::Adopt(OF_CopyTensorTo(gpu, &Random({kSize, kSize}).abi(), &a.abi())));
  Require(Status::Adopt(OF_CopyTensorTo(gpu, &a.abi(), &c.abi())));

  const detail::Signature signature = {{1, 1}, {DT_FLOAT, DT_FLOAT}, {}};
  OF_Kernel* kernel = detail::NewKernel(detail::FindOp("MatMul").get(), signature, gpu).release();
  OF_CallOptions options = {};
  options.struct_size = sizeof(options);
  options.keep_on_device = 1;
  const auto ours = [&] {
    const OF_Tensor inputs[] = {a.abi(), a.abi()};
    Tensor product;
    Require(Status::Adopt(OF_CallKernel(kernel, inputs, &product.abi(), &options)));
    Require(Status::Adopt(OF_SynchronizeStream(gpu, nullptr)));
  };

  void* stream = nullptr;
  cublasHandle_t handle = nullptr;
  Require(Status::Adopt(OF_DeviceStream(gpu, &stream)));
  Require(cuda::Check(OPFORGE_CUBLAS(cublasCreate)(&handle), "cublasCreate"));
  Require(cuda::Check(OPFORGE_CUBLAS(cublasSetStream)(handle, static_cast<cudaStream_t>(stream)),
                      "cublasSetStream"));
  const auto plain = [&] {
    const float one = 1, zero = 0, *x = a.flat<float>().data();
    Require(cuda::Check(
        OPFORGE_CUBLAS(cublasSgemm)(handle, CUBLAS_OP_N, CUBLAS_OP_N, kSize, kSize, kSize, &one, x,
                                    kSize, x, kSize, &zero, c.flat<float>().data(), kSize),
        "cublasSgemm"));
    Require(Status::Adopt(OF_SynchronizeStream(gpu, nullptr)));
  };

  double best_ours = 1e9, best_plain = 1e9;
  for (int round = 0; round < 30; ++round) {
    best_ours = std::min(best_ours, Seconds(ours));
    best_plain = std::min(best_plain, Seconds(plain));
  }
  OF_DeleteKernel(kernel);
  constexpr double kOperations = 2e-12 * kSize * kSize * kSize;
  std::printf("MatMul 4096, float (TFLOP/s): OpForge %.2f, cuBLAS %.2f  [%s: within 3%%]\n",
              kOperations / best_ours, kOperations / best_plain,
              best_ours <= 1.03 * best_plain ? "met" : "MISSED");
}

void TimeTraining() {
  using namespace nn;
  Net net;
  net.AddInput("x", DT_FLOAT, {256, 784});
  net.AddInput("labels", DT_INT32, {256});
  const Scope gpu = net.scope().WithDevice("GPU:0");
  net.AddLayer(gpu, std::make_shared<Linear>(784, 1024), {"x"}, {"a"});
  net.AddLayer(gpu, std::make_shared<ReLU>(), {"a"}, {"b"});
  net.AddLayer(gpu, std::make_shared<Linear>(1024, 1024), {"b"}, {"c"});
  net.AddLayer(gpu, std::make_shared<ReLU>(), {"c"}, {"d"});
  net.AddLayer(gpu, std::make_shared<Linear>(1024, 10), {"d"}, {"logits"});
  net.AddLayer(gpu, std::make_shared<CrossEntropy>(), {"logits", "labels"}, {"loss"});
  Require(net.Compile(Adam()));
  const Tensor x = Random({256, 784});
  Tensor labels(DT_INT32, {256});
  for (int i = 0; i < 256; ++i) labels.flat<int32>()(i) = i % 10;
  double best = 1e9, loss = 0;
  for (int step = 0; step < 300; ++step) {
    best = std::min(best, Seconds([&] {
                      Require(net.Step({{"x", x}, {"labels", labels}}, &loss));
                    }));
  }
  std::printf("Dense training step (ms): OpForge %.3f\n", 1e3 * best);
}

}  // namespace

// With any argument, it only describes the GPU.
int main(int argc, char** /*argv*/) try {
  OF_Device* gpu = nullptr;
  Require(Status::Adopt(OF_FindDevice(detail::ToAbi("GPU:0"), &gpu)));
  std::printf("%s\n", std::string(detail::View(OF_DeviceDescription(gpu))).c_str());
  if (argc > 1) return 0;
  TimeMatMul(gpu);
  TimeTraining();
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

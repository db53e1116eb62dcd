// MatMul on cuBLAS.

#include <cstdlib>
#include <string_view>

#include "plugins/cuda/check.h"
#include "plugins/standard/shape_checks.h"

namespace opforge::cuda {
namespace {

struct Arithmetic {
  cudaDataType elements;
  cublasComputeType_t sums;
  bool is_double;
};

bool MayUseTf32() {
  const char* setting = std::getenv("OPFORGE_TF32");
  return setting != nullptr && std::string_view(setting) == "1";
}

Arithmetic ArithmeticOf(DataType dtype) {
  const cublasComputeType_t single =
      MayUseTf32() ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  switch (dtype) {
    case DT_HALF:
      return {CUDA_R_16F, CUBLAS_COMPUTE_32F, false};
    case DT_DOUBLE:
      return {CUDA_R_64F, CUBLAS_COMPUTE_64F, true};
    case DT_COMPLEX64:
      return {CUDA_C_32F, single, false};
    case DT_COMPLEX128:
      return {CUDA_C_64F, CUBLAS_COMPUTE_64F, true};
    default:
      return {CUDA_R_32F, single, false};
  }
}

class MatMulOp : public OpKernel {
 public:
  explicit MatMulOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("transpose_a", &transpose_a_));
    OP_REQUIRES_OK(context, context->GetAttr("transpose_b", &transpose_b_));
  }

  void Compute(OpKernelContext* context) override {
    const Tensor &a = context->input(0), &b = context->input(1);
    standard::ProductSizes sizes = {0, 0, 0, transpose_a_, transpose_b_};
    OP_REQUIRES_OK(context, standard::ReadProductSizes(a.shape(), b.shape(), &sizes));
    Tensor* product = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {sizes.rows, sizes.columns}, &product));
    if (product->NumElements() == 0) return;
    if (sizes.depth == 0) {
      return OPFORGE_CUDA_CALL(cudaMemsetAsync, product->data(), 0, product->TotalBytes(),
                               Stream(context));
    }

    // As complex numbers, whose first halves serve for the real types.
    alignas(16) static constexpr float kSingle[] = {1, 0, 0, 0};
    alignas(16) static constexpr double kDouble[] = {1, 0, 0, 0};
    const auto scalar = [&](int at) -> const void* {
      return arithmetic_.is_double ? static_cast<const void*>(kDouble + at) : kSingle + at;
    };
    // To cuBLAS, which is column-major, each of our matrices is its own transpose. So it is asked
    // for product' = b' a', and the leading dimension of each is our number of columns.
    const Blas blas(context);
    const cudaDataType type = arithmetic_.elements;
    if (type == CUDA_R_16F) {
      // Or else cuBLAS may split a long sum, and add up its parts in half.
      Require(Check(OPFORGE_CUBLAS(cublasSetMathMode)(
                        blas.handle(), CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
                    "cublasSetMathMode"));
    }
    OP_REQUIRES_OK(context,
                   Check(OPFORGE_CUBLAS(cublasGemmEx_64)(
                             blas.handle(), transpose_b_ ? CUBLAS_OP_T : CUBLAS_OP_N,
                             transpose_a_ ? CUBLAS_OP_T : CUBLAS_OP_N, sizes.columns, sizes.rows,
                             sizes.depth, scalar(0), b.data(), type, b.dim_size(1), a.data(), type,
                             a.dim_size(1), scalar(2), product->data(), type, sizes.columns,
                             arithmetic_.sums, CUBLAS_GEMM_DEFAULT),
                         "cublasGemmEx"));
  }

 private:
  const Arithmetic arithmetic_ = ArithmeticOf(input_type(0));
  bool transpose_a_ = false;
  bool transpose_b_ = false;
};

REGISTER_KERNEL_BUILDER(Name("MatMul")
                            .Device(DEVICE_GPU)
                            .WritesAllOutputs()
                            .TypeConstraint("T", {DT_HALF, DT_FLOAT, DT_DOUBLE, DT_COMPLEX64,
                                                  DT_COMPLEX128}),
                        MatMulOp);

}  // namespace
}  // namespace opforge::cuda

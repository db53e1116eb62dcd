// Stands in for cuBLAS's header of this name, with as much of the library as our own code uses.

#ifndef OPFORGE_PLUGINS_CUDA_SIMULATOR_CUBLAS_V2_H_
#define OPFORGE_PLUGINS_CUDA_SIMULATOR_CUBLAS_V2_H_

#include <cstdint>

#include "cuda_runtime.h"

#define CUBLAS_VER_MAJOR 12
#define OPFORGE_CUBLAS(function) function  // It is linked in, so there is nothing to open.

enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS,
  CUBLAS_STATUS_ALLOC_FAILED,
  CUBLAS_STATUS_INVALID_VALUE,
  CUBLAS_STATUS_EXECUTION_FAILED
};
enum cublasOperation_t { CUBLAS_OP_N = 'N', CUBLAS_OP_T = 'T' };
enum cublasMath_t { CUBLAS_DEFAULT_MATH, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_64F };
enum cudaDataType { CUDA_R_16F, CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F };

using cublasHandle_t = struct cublasContext*;

const char* cublasGetStatusString(cublasStatus_t status);
cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode);
cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t transpose_a,
                               cublasOperation_t transpose_b, int64_t m, int64_t n, int64_t k,
                               const void* alpha, const void* a, cudaDataType a_type, int64_t lda,
                               const void* b, cudaDataType b_type, int64_t ldb, const void* beta,
                               void* c, cudaDataType c_type, int64_t ldc, cublasComputeType_t sums,
                               cublasGemmAlgo_t algorithm);

#endif  // OPFORGE_PLUGINS_CUDA_SIMULATOR_CUBLAS_V2_H_

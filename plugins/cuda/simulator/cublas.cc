// cuBLAS's matrix product, by the Fortran BLAS whose arguments and column-major layout it follows.

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "cublas_v2.h"
#include "opforge/base/half.h"

using Gemm = void(const char* transpose_a, const char* transpose_b, const int* m, const int* n,
                  const int* k, const void* alpha, const void* a, const int* lda, const void* b,
                  const int* ldb, const void* beta, void* c, const int* ldc, size_t, size_t);
extern "C" Gemm sgemm_, dgemm_, cgemm_, zgemm_;

struct cublasContext {
  cudaStream_t stream = nullptr;
};

namespace {

struct Type {
  Gemm* gemm;
  size_t element_bytes;
  size_t scalar_bytes;
  bool is_double;
};

// By cudaDataType.
constexpr Type kTypes[] = {{sgemm_, 2, 4, false},
                           {sgemm_, 4, 4, false},
                           {dgemm_, 8, 8, true},
                           {cgemm_, 8, 8, false},
                           {zgemm_, 16, 16, true}};

struct Matrix {
  Matrix(const void* at, cublasOperation_t operation, int64_t used_rows, int64_t used_columns,
         int64_t leading)
      : address(at),
        transpose(static_cast<char>(operation)),
        rows(operation == CUBLAS_OP_N ? used_rows : used_columns),
        columns(operation == CUBLAS_OP_N ? used_columns : used_rows),
        stride(static_cast<int>(leading)) {}

  bool IsValid() const { return rows > 0 && columns > 0 && stride >= rows; }
  size_t Extent() const { return (columns - 1) * stride + rows; }

  const void* address;
  char transpose;
  int64_t rows, columns;
  int stride;
};

using Scalar = std::array<double, 2>;

void Multiply(cudaStream_t stream, const Type& type, const std::array<Matrix, 3>& matrices, int k,
              const Scalar& alpha, const Scalar& beta) {
  const bool is_half = type.element_bytes == 2;
  void* given[3];
  void* used[3];
  std::vector<float> widened[3];
  for (int i = 0; i < 3; ++i) {
    used[i] = given[i] =
        stream->Reach(matrices[i].address, matrices[i].Extent() * type.element_bytes);
    if (!is_half) continue;
    const auto* halves = static_cast<opforge::half*>(given[i]);
    widened[i].assign(halves, halves + matrices[i].Extent());
    used[i] = widened[i].data();
  }
  const auto& [a, b, c] = matrices;
  const int m = static_cast<int>(c.rows), n = static_cast<int>(c.columns);
  type.gemm(&a.transpose, &b.transpose, &m, &n, &k, &alpha, used[0], &a.stride, used[1], &b.stride,
            &beta, used[2], &c.stride, 1, 1);
  std::copy(widened[2].begin(), widened[2].end(), static_cast<opforge::half*>(given[2]));
}

}  // namespace

const char* cublasGetStatusString(cublasStatus_t status) {
  constexpr const char* kTexts[] = {"success", "out of memory", "invalid value",
                                    "execution failed"};
  return kTexts[status];
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return *handle = new cublasContext, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return handle->stream = stream, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetMathMode(cublasHandle_t /*handle*/, cublasMath_t /*mode*/) {
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetPointerMode(cublasHandle_t /*handle*/, cublasPointerMode_t /*mode*/) {
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t transpose_a,
                               cublasOperation_t transpose_b, int64_t m, int64_t n, int64_t k,
                               const void* alpha, const void* a, cudaDataType a_type, int64_t lda,
                               const void* b, cudaDataType b_type, int64_t ldb, const void* beta,
                               void* c, cudaDataType c_type, int64_t ldc, cublasComputeType_t sums,
                               cublasGemmAlgo_t /*algorithm*/) {
  const Type& type = kTypes[c_type];
  const std::array<Matrix, 3> matrices = {Matrix(a, transpose_a, m, k, lda),
                                          Matrix(b, transpose_b, k, n, ldb),
                                          Matrix(c, CUBLAS_OP_N, m, n, ldc)};
  if (a_type != c_type || b_type != c_type || type.is_double != (sums == CUBLAS_COMPUTE_64F) ||
      !std::all_of(matrices.begin(), matrices.end(), std::mem_fn(&Matrix::IsValid))) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  Scalar scalars[2] = {};
  std::memcpy(&scalars[0], alpha, type.scalar_bytes);
  std::memcpy(&scalars[1], beta, type.scalar_bytes);
  const cudaError_t queued = handle->stream->Queue([=, stream = handle->stream] {
    Multiply(stream, type, matrices, static_cast<int>(k), scalars[0], scalars[1]);
  });
  return queued == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

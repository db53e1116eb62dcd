// Declaring a function to the host, with a body for each type and each derivative.

#ifndef OPFORGE_SDK_FUNCTION_DECLARATION_H_
#define OPFORGE_SDK_FUNCTION_DECLARATION_H_

#include <cstddef>
#include <string_view>

#include "opforge/plugin_abi.h"
#include "opforge/sdk/declaration.h"
#include "opforge/sdk/function/elementwise_loops.h"
#include "opforge/sdk/function/recorded_loop.h"
#include "opforge/sdk/function/signature.h"
#include "opforge/sdk/function/view_loops.h"
#include "opforge/sdk/register_kernel.h"

#ifdef __CUDACC__
#include "opforge/sdk/function/gpu_bodies.h"
#endif

namespace opforge::function_detail {

template <typename Function, typename Real, int kOrder, bool kIsReverse>
struct CpuBody {
  static constexpr auto Find() -> OF_Status* (*)(const OF_FunctionFrame*) {
    if constexpr ((kOrder > 0 || kIsReverse) && Signature<Function>::kNumVariables == 0) {
      return nullptr;
    } else if constexpr (Signature<Function>::kIsElementwise && kIsReverse) {
      return &ElementwiseLoops<Function, Real, kOrder>::Reverse;
    } else if constexpr (Signature<Function>::kIsElementwise) {
      return &ElementwiseLoops<Function, Real, kOrder>::Forward;
    } else if constexpr (kOrder == 0 && !kIsReverse) {
      return &RunPlain<Function, Real>;
    } else {
      return &RunRecorded<Function, Real, kOrder>;
    }
  }
};

template <template <typename, typename, int, bool> class Body, typename Function>
struct Bodies {
  template <typename Real, int kOrder, bool kIsReverse>
  static constexpr OF_FunctionBody kBody = {DataTypeToEnum<Real>::value, kOrder, kIsReverse,
                                            Body<Function, Real, kOrder, kIsReverse>::Find()};

  // Derivatives are computed in the same type as the values, so that every order takes the same
  // branches.
  static constexpr OF_FunctionBody kAll[] = {
      kBody<float, 0, false>,  kBody<double, 0, false>, kBody<float, 0, true>,
      kBody<double, 0, true>,  kBody<float, 1, false>,  kBody<double, 1, false>,
      kBody<float, 1, true>,   kBody<double, 1, true>,  kBody<float, 2, false>,
      kBody<double, 2, false>, kBody<float, 2, true>,   kBody<double, 2, true>};
};

// The op, the function's name and the source location that REGISTER_FUNCTION records.
struct Registration {
  std::string_view op;
  const char* function;
  const char* file;
  int line;
};

OPFORGE_HIDDEN OPFORGE_COLD inline bool Declare(const Registration& at, const char* device,
                                                int priority, Span<OF_FunctionParameter> parameters,
                                                Span<OF_FunctionBody> bodies) {
  OF_FunctionDecl decl = {};
  decl.statement = {detail::KeepText(detail::ToAbi(at.op)), detail::ToAbi(at.file), at.line, 0,
                    nullptr};
  detail::AddClause(&decl.statement, OF_CLAUSE_DEVICE, 0, detail::ToAbi(device));
  detail::AddClause(&decl.statement, OF_CLAUSE_PRIORITY, 0, {}, priority);
  decl.name = detail::ToAbi(at.function);
  decl.num_parameters = static_cast<int32_t>(parameters.size());
  decl.parameters = parameters.data();
  decl.num_bodies = static_cast<int32_t>(bodies.size());
  decl.bodies = bodies.data();
  detail::NeedLevel(2);
  return detail::Declare(detail::manifest.functions, decl);
}

template <template <typename, typename, int, bool> class Body, typename Function>
OPFORGE_HIDDEN bool DeclareFor(const Registration& at, const char* device, int priority) {
  const auto& bodies = Bodies<Body, Function>::kAll;
  return Declare(at, device, priority,
                 {Signature<Function>::kParameters, Signature<Function>::kCount},
                 {bodies, sizeof(bodies) / sizeof(bodies[0])});
}

// The priorities are negative, so that a kernel which is written by hand wins. The CPU code from a
// CUDA source has slower mathematics, so its priority is below that of the same function in a C++
// source.
template <typename Function>
OPFORGE_HIDDEN bool DeclareFunction([[maybe_unused]] const Registration& at) {
#ifndef __CUDACC__
  return DeclareFor<CpuBody, Function>(at, DEVICE_CPU, -1);
#else
#ifndef __CUDA_ARCH__
  DeclareFor<CpuBody, Function>(at, DEVICE_CPU, -2);
#endif
  return DeclareFor<GpuBody, Function>(at, DEVICE_GPU, -1);
#endif
}

}  // namespace opforge::function_detail

#endif  // OPFORGE_SDK_FUNCTION_DECLARATION_H_

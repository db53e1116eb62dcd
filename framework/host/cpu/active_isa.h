// Which vector instructions the host's own loops and the standard kernels use. They are chosen at
// run time, so that one binary runs on any x86-64. OPFORGE_MAX_ISA sets a ceiling. On aarch64 they
// are always NEON's.

#ifndef OPFORGE_FRAMEWORK_HOST_CPU_ACTIVE_ISA_H_
#define OPFORGE_FRAMEWORK_HOST_CPU_ACTIVE_ISA_H_

#include <type_traits>

#include "framework/host/cpu/cpu.h"
#include "opforge/base/exception.h"

namespace opforge::host {

// The same for the life of the process. A bad OPFORGE_MAX_ISA throws, which fails the kernel call.
inline CpuLevel ActiveCpuLevel() {
  static const CpuLevel kLevel = [] {
    CpuFeatures allowed;
    detail::ThrowIfFailed(AllowedCpuFeatures(&allowed).Release());
    return allowed.LevelOffered();
  }();
  return kLevel;
}

template <int kBytes>
using VectorBytes = std::integral_constant<int, kBytes>;

#ifdef __x86_64__
namespace isa_detail {

template <typename Body>
__attribute__((flatten, target("avx2,fma,avx512f,avx512vl,avx512dq,avx512bw"))) void RunAvx512(
    Body body) {
  body(VectorBytes<64>());
}

template <typename Body>
__attribute__((flatten, target("avx2,fma"))) void RunAvx2(Body body) {
  body(VectorBytes<32>());
}

}  // namespace isa_detail
#endif

// Calls `body(VectorBytes<16, 32 or 64>())`, compiled for the active instruction set together with
// all that can be inlined into it. So keep `body` to the loop itself, inside any ParallelFor, and
// let it capture by value, which tells the vectoriser that stores leave its bounds alone.
template <typename Body>
void WithActiveIsa(Body body) {
#ifdef __x86_64__
  switch (ActiveCpuLevel()) {
    case CpuLevel::kV4:
      return isa_detail::RunAvx512(body);
    case CpuLevel::kV3:
      return isa_detail::RunAvx2(body);
    case CpuLevel::kV2:
    case CpuLevel::kBaseline:
      return body(VectorBytes<16>());
  }
#else
  body(VectorBytes<16>());
#endif
}

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_CPU_ACTIVE_ISA_H_

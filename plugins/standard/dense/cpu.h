// Which vector instructions the standard kernels use, chosen at run time so that one binary runs on
// any x86-64. OPFORGE_MAX_ISA (sse2, avx2 or avx512) sets a ceiling.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_CPU_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_CPU_H_

#include <type_traits>

#include "framework/host/cpu/cpu.h"
#include "opforge/base/exception.h"

namespace opforge::standard {

// The same for the life of the process. A bad OPFORGE_MAX_ISA throws, which fails the kernel call.
inline host::CpuLevel ActiveCpuLevel() {
  static const host::CpuLevel kLevel = [] {
    host::CpuFeatures allowed;
    detail::ThrowIfFailed(host::AllowedCpuFeatures(&allowed).Release());
    return allowed.LevelOffered();
  }();
  return kLevel;
}

template <int kBytes>
using VectorBytes = std::integral_constant<int, kBytes>;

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

// Calls `body(VectorBytes<16, 32 or 64>())`, compiled for the active instruction set together with
// all that can be inlined into it. So keep `body` to the loop itself, inside any ParallelFor, and
// let it capture by value, which tells the vectoriser that stores leave its bounds alone.
template <typename Body>
void WithActiveIsa(Body body) {
  switch (ActiveCpuLevel()) {
    case host::CpuLevel::kV4:
      return isa_detail::RunAvx512(body);
    case host::CpuLevel::kV3:
      return isa_detail::RunAvx2(body);
    case host::CpuLevel::kV2:
    case host::CpuLevel::kBaseline:
      return body(VectorBytes<16>());
  }
}

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_CPU_H_

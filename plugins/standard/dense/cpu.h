// Which vector instructions the standard kernels use, chosen at run time so that one binary runs on
// any x86-64. OPFORGE_MAX_ISA (sse2, avx2 or avx512) sets a ceiling.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_CPU_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_CPU_H_

#include <cstdlib>
#include <string_view>
#include <type_traits>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::standard {

// kAvx2 includes FMA; kAvx512 is the F, VL, DQ and BW parts.
enum class Isa { kSse2, kAvx2, kAvx512 };

inline Isa BestIsaOfCpu() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::kSse2;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return avx512 ? Isa::kAvx512 : Isa::kAvx2;
}

OPFORGE_COLD inline Isa ChooseIsa() {
  const char* setting = std::getenv("OPFORGE_MAX_ISA");
  const std::string_view name = setting == nullptr ? "" : setting;
  const Isa best = BestIsaOfCpu();
  if (name.empty() || name == "avx512") return best;
  if (name == "avx2") return best == Isa::kSse2 ? best : Isa::kAvx2;
  if (name == "sse2") return Isa::kSse2;
  throw Error(
      errors::InvalidArgument("OPFORGE_MAX_ISA must be sse2, avx2 or avx512, but is '", name, "'"));
}

// The same for the life of the process. A bad OPFORGE_MAX_ISA throws, which fails the kernel call.
inline Isa ActiveIsa() {
  static const Isa kIsa = ChooseIsa();
  return kIsa;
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
  switch (ActiveIsa()) {
    case Isa::kAvx512:
      return isa_detail::RunAvx512(body);
    case Isa::kAvx2:
      return isa_detail::RunAvx2(body);
    case Isa::kSse2:
      return body(VectorBytes<16>());
  }
}

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_CPU_H_

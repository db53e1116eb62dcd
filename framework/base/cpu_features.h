// The x86-64 extensions that a compiler may use in a plugin's code.

#ifndef OPFORGE_BASE_CPU_FEATURES_H_
#define OPFORGE_BASE_CPU_FEATURES_H_

// X(name, macro, level, part, word, bit) for each extension:
//   name        is the compiler's option without its "-m".
//   macro       is defined as 1 when the compiler may use the extension.
//   level       is the lowest x86-64 level whose registers it needs.
//   part        says whether that level includes it.
//   word, bit   are where the CPUID instruction reports it.
// clang-format off
#define OPFORGE_CPU_FEATURES(X)                                             \
  X(sse3,               __SSE3__,               2, true,  kLeaf1Ecx,    0)  \
  X(ssse3,              __SSSE3__,              2, true,  kLeaf1Ecx,    9)  \
  X(sse4.1,             __SSE4_1__,             2, true,  kLeaf1Ecx,    19) \
  X(sse4.2,             __SSE4_2__,             2, true,  kLeaf1Ecx,    20) \
  X(popcnt,             __POPCNT__,             2, true,  kLeaf1Ecx,    23) \
  X(pclmul,             __PCLMUL__,             2, false, kLeaf1Ecx,    1)  \
  X(aes,                __AES__,                2, false, kLeaf1Ecx,    25) \
  X(adx,                __ADX__,                2, false, kLeaf7Ebx,    19) \
  X(sha,                __SHA__,                2, false, kLeaf7Ebx,    29) \
  X(gfni,               __GFNI__,               2, false, kLeaf7Ecx,    8)  \
  X(sse4a,              __SSE4A__,              2, false, kExtendedEcx, 6)  \
  X(tbm,                __TBM__,                2, false, kExtendedEcx, 21) \
  X(avx,                __AVX__,                3, true,  kLeaf1Ecx,    28) \
  X(avx2,               __AVX2__,               3, true,  kLeaf7Ebx,    5)  \
  X(fma,                __FMA__,                3, true,  kLeaf1Ecx,    12) \
  X(f16c,               __F16C__,               3, true,  kLeaf1Ecx,    29) \
  X(bmi,                __BMI__,                3, true,  kLeaf7Ebx,    3)  \
  X(bmi2,               __BMI2__,               3, true,  kLeaf7Ebx,    8)  \
  X(lzcnt,              __LZCNT__,              3, true,  kExtendedEcx, 5)  \
  X(movbe,              __MOVBE__,              3, true,  kLeaf1Ecx,    22) \
  X(fma4,               __FMA4__,               3, false, kExtendedEcx, 16) \
  X(xop,                __XOP__,                3, false, kExtendedEcx, 11) \
  X(vaes,               __VAES__,               3, false, kLeaf7Ecx,    9)  \
  X(vpclmulqdq,         __VPCLMULQDQ__,         3, false, kLeaf7Ecx,    10) \
  X(avxvnni,            __AVXVNNI__,            3, false, kLeaf7_1Eax,  4)  \
  X(avxifma,            __AVXIFMA__,            3, false, kLeaf7_1Eax,  23) \
  X(avxvnniint8,        __AVXVNNIINT8__,        3, false, kLeaf7_1Edx,  4)  \
  X(avxneconvert,       __AVXNECONVERT__,       3, false, kLeaf7_1Edx,  5)  \
  X(avxvnniint16,       __AVXVNNIINT16__,       3, false, kLeaf7_1Edx,  10) \
  X(avx512f,            __AVX512F__,            4, true,  kLeaf7Ebx,    16) \
  X(avx512bw,           __AVX512BW__,           4, true,  kLeaf7Ebx,    30) \
  X(avx512cd,           __AVX512CD__,           4, true,  kLeaf7Ebx,    28) \
  X(avx512dq,           __AVX512DQ__,           4, true,  kLeaf7Ebx,    17) \
  X(avx512vl,           __AVX512VL__,           4, true,  kLeaf7Ebx,    31) \
  X(avx512ifma,         __AVX512IFMA__,         4, false, kLeaf7Ebx,    21) \
  X(avx512vbmi,         __AVX512VBMI__,         4, false, kLeaf7Ecx,    1)  \
  X(avx512vbmi2,        __AVX512VBMI2__,        4, false, kLeaf7Ecx,    6)  \
  X(avx512vnni,         __AVX512VNNI__,         4, false, kLeaf7Ecx,    11) \
  X(avx512bitalg,       __AVX512BITALG__,       4, false, kLeaf7Ecx,    12) \
  X(avx512vpopcntdq,    __AVX512VPOPCNTDQ__,    4, false, kLeaf7Ecx,    14) \
  X(avx512vp2intersect, __AVX512VP2INTERSECT__, 4, false, kLeaf7Edx,    8)  \
  X(avx512fp16,         __AVX512FP16__,         4, false, kLeaf7Edx,    23) \
  X(avx512bf16,         __AVX512BF16__,         4, false, kLeaf7_1Eax,  5)  \
  X(amx-bf16,           __AMX_BF16__,           4, false, kLeaf7Edx,    22) \
  X(amx-tile,           __AMX_TILE__,           4, false, kLeaf7Edx,    24) \
  X(amx-int8,           __AMX_INT8__,           4, false, kLeaf7Edx,    25) \
  X(apxf,               __APX_F__,              4, false, kLeaf7_1Edx,  21)
// clang-format on

#endif  // OPFORGE_BASE_CPU_FEATURES_H_

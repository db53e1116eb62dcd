#include "framework/host/cpu/cpu.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "opforge/base/cpu_features.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

// The words of CPUID's results that report extensions.
enum Word { kLeaf1Ecx, kLeaf7Ebx, kLeaf7Ecx, kLeaf7Edx, kLeaf7_1Eax, kLeaf7_1Edx, kExtendedEcx };

struct Feature {
  std::string_view name;
  CpuLevel level;
  bool is_part_of_level;
  Word word;
  int bit;
};

#define OPFORGE_ROW(name, macro, level, part, word, bit) {#name, CpuLevel{level}, part, word, bit},
constexpr Feature kFeatures[] = {OPFORGE_CPU_FEATURES(OPFORGE_ROW)};
#undef OPFORGE_ROW
static_assert(std::size(kFeatures) <= 64);

constexpr CpuLevel kLevels[] = {CpuLevel::kBaseline, CpuLevel::kV2, CpuLevel::kV3, CpuLevel::kV4};

template <typename Predicate>
uint64_t BitsWhere(Predicate holds) {
  uint64_t bits = 0;
  for (size_t i = 0; i < std::size(kFeatures); ++i) bits |= uint64_t{holds(kFeatures[i])} << i;
  return bits;
}

#ifdef __x86_64__
constexpr std::string_view kBaselineName = "x86-64", kCeilings = "sse2, avx2 or avx512";

struct Answer {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

// All zeros for a leaf that the CPU lacks.
Answer AskCpu(unsigned leaf, unsigned subleaf = 0) {
  Answer answer;
  __get_cpuid_count(leaf, subleaf, &answer.eax, &answer.ebx, &answer.ecx, &answer.edx);
  return answer;
}

// The highest level whose registers the operating system saves when it switches threads.
CpuLevel LevelOfSavedRegisters(const Answer& leaf1) {
  constexpr unsigned kAvxState = 0x06, kAvx512State = 0xe6;
  unsigned saved = 0;
  if ((leaf1.ecx & bit_OSXSAVE) != 0) __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  if ((saved & kAvx512State) == kAvx512State) return CpuLevel::kV4;
  return (saved & kAvxState) == kAvxState ? CpuLevel::kV3 : CpuLevel::kV2;
}
#else
constexpr std::string_view kBaselineName = "aarch64", kCeilings = "aarch64 or a level of x86-64";
#endif

std::optional<CpuLevel> CeilingNamed(std::string_view name) {
  if (name.empty() || name == "avx512") return CpuLevel::kV4;
  if (name == "avx2") return CpuLevel::kV3;
  return name == "sse2" || name == "x86-64" ? CpuLevel::kBaseline : CpuLevelNamed(name);
}

}  // namespace

std::string_view NameOf(CpuLevel level) {
  constexpr std::string_view kNames[] = {kBaselineName, "x86-64-v2", "x86-64-v3", "x86-64-v4"};
  return kNames[static_cast<int>(level) - 1];
}

std::optional<CpuLevel> CpuLevelNamed(std::string_view name) {
  for (const CpuLevel level : kLevels) {
    if (NameOf(level) == name) return level;
  }
  return std::nullopt;
}

CpuFeatures::CpuFeatures(CpuLevel level)
    : bits_(BitsWhere([&](const Feature& f) { return f.is_part_of_level && f.level <= level; })) {}

CpuFeatures CpuFeatures::Parse(std::string_view names) {
  const std::string spaced = StrCat(" ", names, " ");
  return CpuFeatures(BitsWhere([&](const Feature& feature) {
    return spaced.find(StrCat(" ", feature.name, " ")) != std::string::npos;
  }));
}

CpuFeatures CpuFeatures::OfThisCpu() {
#ifdef __x86_64__
  // In a virtual machine each question takes many microseconds.
  static const CpuFeatures kOfThisCpu = [] {
    const Answer leaf1 = AskCpu(1), leaf7 = AskCpu(7), leaf7_1 = AskCpu(7, 1);
    const unsigned words[] = {leaf1.ecx,
                              leaf7.ebx,
                              leaf7.ecx,
                              leaf7.edx,
                              leaf7_1.eax,
                              leaf7_1.edx,
                              AskCpu(0x80000001).ecx};
    return CpuFeatures(
               BitsWhere([&](const Feature& f) { return (words[f.word] >> f.bit & 1) != 0; }))
        .UpTo(LevelOfSavedRegisters(leaf1));
  }();
  return kOfThisCpu;
#else
  return CpuFeatures();
#endif
}

CpuFeatures CpuFeatures::UpTo(CpuLevel level) const {
  return CpuFeatures(bits_ & BitsWhere([&](const Feature& f) { return f.level <= level; }));
}

std::vector<std::string_view> CpuFeatures::Names() const {
  std::vector<std::string_view> names;
  for (size_t i = 0; i < std::size(kFeatures); ++i) {
    if ((bits_ >> i & 1) != 0) names.push_back(kFeatures[i].name);
  }
  return names;
}

CpuLevel CpuFeatures::LevelOffered() const {
  return *std::find_if(std::rbegin(kLevels), std::rend(kLevels),
                       [&](CpuLevel level) { return Includes(CpuFeatures(level)); });
}

CpuLevel CpuFeatures::LevelNeeded() const {
  return *std::find_if(std::begin(kLevels), std::end(kLevels),
                       [&](CpuLevel level) { return UpTo(level).Includes(*this); });
}

Status AllowedCpuFeatures(CpuFeatures* allowed) {
  const char* setting = std::getenv(kCpuCeilingVariable);
  const std::optional<CpuLevel> ceiling = CeilingNamed(setting == nullptr ? "" : setting);
  if (!ceiling) {
    return errors::InvalidArgument(kCpuCeilingVariable, " must be ", kCeilings, ", but is '",
                                   setting, "'");
  }
  *allowed = CpuFeatures::OfThisCpu().UpTo(*ceiling);
  return OkStatus();
}

}  // namespace opforge::host

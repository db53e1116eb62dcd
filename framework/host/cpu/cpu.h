// The x86-64 levels and extensions: which ones code needs, and which ones this machine allows.
// On aarch64 there is only the baseline, which includes NEON.

#ifndef OPFORGE_FRAMEWORK_HOST_CPU_CPU_H_
#define OPFORGE_FRAMEWORK_HOST_CPU_CPU_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opforge/base/status.h"

namespace opforge::host {

// Level 3 brings AVX2 and FMA, and level 4 brings AVX-512.
enum class CpuLevel { kBaseline = 1, kV2, kV3, kV4 };

// As in "x86-64", "x86-64-v3" and "aarch64".
std::string_view NameOf(CpuLevel level);
std::optional<CpuLevel> CpuLevelNamed(std::string_view name);

// A set of the extensions in opforge/base/cpu_features.h.
class CpuFeatures {
 public:
  CpuFeatures() = default;
  // Makes the set of extensions that the level includes.
  explicit CpuFeatures(CpuLevel level);
  // Parses names that are separated by spaces. Unknown names are ignored.
  static CpuFeatures Parse(std::string_view names);
  // Returns the extensions that this CPU has, and whose registers the operating system saves.
  static CpuFeatures OfThisCpu();

  bool Includes(CpuFeatures other) const { return (other.bits_ & ~bits_) == 0; }
  CpuFeatures Without(CpuFeatures other) const { return CpuFeatures(bits_ & ~other.bits_); }
  // Returns this set without the extensions that need the registers of a higher level.
  CpuFeatures UpTo(CpuLevel level) const;
  std::vector<std::string_view> Names() const;

  // The highest level that a CPU with these extensions can run.
  CpuLevel LevelOffered() const;
  // The lowest level of a CPU that may run code with these extensions.
  CpuLevel LevelNeeded() const;

 private:
  explicit CpuFeatures(uint64_t bits) : bits_(bits) {}

  uint64_t bits_ = 0;
};

inline constexpr char kCpuCeilingVariable[] = "OPFORGE_MAX_ISA";

// Gives this CPU's extensions, up to the ceiling that OPFORGE_MAX_ISA sets. Fails if that variable
// is not valid.
Status AllowedCpuFeatures(CpuFeatures* allowed);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_CPU_CPU_H_

// The list of what this binary declares, which the REGISTER_ macros fill while it is loaded.

#ifndef OPFORGE_SDK_MANIFEST_H_
#define OPFORGE_SDK_MANIFEST_H_

#include "opforge/base/macros.h"
#include "opforge/plugin_abi.h"

namespace opforge::detail {

// Each plugin, and each program with ops linked in, has its own manifest. Every function that
// touches the manifest has hidden visibility too. Otherwise the dynamic linker could put another
// binary's copy in its place.
//
// The level starts at 1 in every release. Only the use of a newer feature may raise it.
OPFORGE_HIDDEN inline OF_Manifest manifest = {
    sizeof(OF_Manifest), 1, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr};

OPFORGE_HIDDEN inline bool NeedLevel(uint32_t level) {
  if (manifest.abi_level < level) manifest.abi_level = level;
  return true;
}

// A template refers to this variable to raise the ABI level of any binary that instantiates it.
template <uint32_t kLevel, typename User>
OPFORGE_HIDDEN inline const bool kNeedsLevel = NeedLevel(kLevel);

}  // namespace opforge::detail

#endif  // OPFORGE_SDK_MANIFEST_H_

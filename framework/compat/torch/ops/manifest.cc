// The plugin's one exported function. The SDK's is inline, so the linker prefers this one, which
// first adds the ops of the extension.

#include "opforge/sdk/manifest.h"

#include "framework/compat/torch/ops/declare.h"

extern "C" const OF_Manifest* OF_PluginManifest() {
  opforge::aten::DeclareOps();
  return &opforge::detail::manifest;
}

const bool opforge::aten::kExportsManifest = true;

// The plugin's only exported function. The SDK's definition is inline, so the linker prefers this
// definition, which first adds the extension's ops to the manifest.

#include "opforge/sdk/manifest.h"

#include "framework/compat/torch/ops/declare.h"

extern "C" const OF_Manifest* OF_PluginManifest() {
  opforge::aten::DeclareOps();
  return &opforge::detail::manifest;
}

const bool opforge::aten::kExportsManifest = true;

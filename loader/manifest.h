// From the manifest that a plugin returns to a checked Library.

#ifndef OPFORGE_LOADER_MANIFEST_H_
#define OPFORGE_LOADER_MANIFEST_H_

#include "framework/host/registry/op.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// Fills in the ABI level and the definitions of `library`, under the prefix that it has. Calls none
// of the plugin's functions. Each pointer in the manifest must be null or readable.
Status ReadManifest(const OF_Manifest* manifest, Library* library);

// Whether the plugin says that it had too little memory to put its declarations together.
bool RanOutOfMemory(const OF_Manifest* manifest);

}  // namespace opforge::host

#endif  // OPFORGE_LOADER_MANIFEST_H_

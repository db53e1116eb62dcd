// Turning the functions that an extension binds into ops.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_DECLARE_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_DECLARE_H_

namespace opforge::aten {

// Adds an op for each function to the plugin's manifest, or a failure. Only the first call does
// anything.
void DeclareOps() noexcept;

// The file that binds functions refers to this, so that the linker takes manifest.cc with it.
extern const bool kExportsManifest;

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_DECLARE_H_

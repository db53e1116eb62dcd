// Turning the functions that an extension binds into ops.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_DECLARE_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_DECLARE_H_

namespace opforge::aten {

// Adds an op for each function to the plugin's manifest, or records a failure in the manifest. Only
// the first call does anything.
void DeclareOps() noexcept;

// function.cc refers to this constant, so that the linker also takes manifest.cc from the archive.
extern const bool kExportsManifest;

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_DECLARE_H_

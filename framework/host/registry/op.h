// Op: all that is registered under one op name, at one moment.

#ifndef OPFORGE_FRAMEWORK_HOST_REGISTRY_OP_H_
#define OPFORGE_FRAMEWORK_HOST_REGISTRY_OP_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "framework/host/spec/op_def.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

struct Library;

struct KernelDef {
  struct Constraint {
    std::string attr;  // Of kind type or list(type).
    std::vector<DataType> allowed;
  };

  std::string op;  // With the prefix, if the op is of the same library.
  std::string device;
  std::vector<Constraint> constraints;
  std::vector<std::string> host_memory;  // Names of arguments.
  std::string label;
  int64_t priority = 0;
  SourceLocation source;
  OF_KernelDecl decl = {};  // A full-size copy, even if the plugin's struct is shorter.

  // As in "CPU, T in {float, double}".
  std::string DebugString() const;
};

// A gradient function, or a forward rule.
struct GradientDef {
  std::string op;
  SourceLocation source;
  OF_GradientDecl decl = {};
};

struct DeviceDef {
  std::string type;  // As in "GPU".
  SourceLocation source;
  OF_DeviceDecl decl = {};
};

// One version of one plugin, checked. Immutable; its code stays mapped for ever.
struct Library {
  std::string path;    // Absolute; or a name in angle brackets, for ops that are linked in.
  std::string digest;  // Of the file's content, in hexadecimal; empty for ops that are linked in.
  std::string prefix;  // Without the ">"; empty for none.
  uint32_t abi_level = 0;
  std::vector<std::string> cpu_levels;  // The levels that the file has code for, if recorded.
  std::string cpu_level;                // The level whose code runs.
  std::vector<OpDef> ops;               // Sorted by name.
  std::vector<KernelDef> kernels;
  std::vector<GradientDef> gradients;
  std::vector<GradientDef> tangents;
  std::vector<DeviceDef> devices;
  // Owns the data behind the callbacks that the host derived from the plugin's functions.
  std::shared_ptr<const void> derived;
  // Only the standard library has this: the fused ops with which a session replaces several nodes.
  // No registry holds them, so no graph or program can name them.
  std::shared_ptr<const Library> for_sessions;
};

// A definition, and the library that it is a part of.
template <typename Def>
struct Registered {
  const Def* def = nullptr;
  std::shared_ptr<const Library> library;

  const Def* operator->() const { return def; }
};

// Immutable. A load that touches the name registers a new Op, with a higher `generation`.
struct Op {
  Registered<OpDef> definition;
  std::vector<Registered<KernelDef>> kernels;  // They may come from any library.
  Registered<GradientDef> gradient;            // Its `def` is null if there is none.
  Registered<GradientDef> tangent;             // The forward rule; `def` may be null too.
  uint64_t generation = 0;
  // What `definition` points to, while a standard op is known by its alias.
  std::shared_ptr<const OpDef> renamed;

  const OpDef& def() const { return *definition.def; }
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_REGISTRY_OP_H_

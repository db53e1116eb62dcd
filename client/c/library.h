// The C API: loading plugins, and reading what they define.

#ifndef OPFORGE_C_LIBRARY_H_
#define OPFORGE_C_LIBRARY_H_

#include "opforge/c/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// One version of one plugin. Deleting the handle does not unload it.
typedef struct OF_Library OF_Library;

// A snapshot of everything that is registered under one op name. It keeps working, with the same
// code, after its library is reloaded or unloaded.
typedef struct OF_Op OF_Op;

// How a plugin is loaded.
typedef struct OF_LoadOptions {
  uint32_t struct_size;
  // Lets the library load although it calls functions that nothing defines. Calling one of them
  // ends the process.
  int32_t lazy_binding;
  OF_String prefix;  // Registers each op as "prefix>Op".
} OF_LoadOptions;

// Registers all of a plugin's ops and kernels, or none. The same bytes under the same prefix give
// the same library again. A plugin is native code, with all the rights of the process.
OF_EXPORT OF_Status* OF_LoadLibrary(OF_String path, const OF_LoadOptions* options,
                                    OF_Library** library);
// Like OF_LoadLibrary, but for ops that are linked into the program. Messages call them `name`.
OF_EXPORT OF_Status* OF_LoadManifest(const OF_Manifest* manifest, OF_String name,
                                     OF_Library** library);
// Atomically replaces the library with the file at `path`, or at the library's own path if `path`
// is empty. Existing sessions and kernels keep the old code. A failure changes nothing.
OF_EXPORT OF_Status* OF_ReloadLibrary(const OF_Library* library, OF_String path,
                                      OF_Library** reloaded);
// Unregisters the library's names. Its code stays mapped, so whatever uses it keeps working.
OF_EXPORT OF_Status* OF_UnloadLibrary(const OF_Library* library);
// Returns the library of the standard ops, which is always loaded.
OF_EXPORT OF_Status* OF_StandardLibrary(OF_Library** library);
// Deletes the handle. The library stays loaded.
OF_EXPORT void OF_DeleteLibrary(OF_Library* library);

// Returns the address of a counter that changes with every load, reload and unload. An atomic read
// of the counter tells cheaply whether an OF_Op that you keep may be out of date.
OF_EXPORT OF_Status* OF_RegistryGeneration(const uint64_t** generation);

// Finds the op with this name. If there is none, the error suggests similar names.
OF_EXPORT OF_Status* OF_FindOp(OF_String name, OF_Op** op);
// Returns a number that tells versions of an op apart. Two handles on one op name have the same
// number only if nothing registered under that name changed between the two look-ups.
OF_EXPORT uint64_t OF_OpGeneration(const OF_Op* op);
// Deletes the handle. Kernels that were made from it keep working.
OF_EXPORT void OF_DeleteOp(OF_Op* op);

// Descriptions. Each lives as long as the handle that it came from.

// One attr of an op, with its `name` and its `doc`. Its `kind` is one of OF_ATTR_*, and with
// `is_list` its value is a list of that kind.
typedef struct OF_AttrInfo {
  uint32_t struct_size;
  int32_t kind;
  int32_t is_list;
  int32_t inferred;  // Whether the inputs' types or lengths decide the attr's value.
  OF_String name;
  OF_String spec;  // As written.
  OF_String doc;
  const OF_AttrValue* default_value;  // NULL if there is none.
  const OF_AttrValue* allowed;        // A list of types or strings; NULL if any value will do.
  // The least value of an int, or the least length of a list. NULL if there is no minimum.
  const int64_t* minimum;
} OF_AttrInfo;

// One input or output of an op, with its `name` and its `doc`. The fields `type_attr`,
// `type_list_attr` and `length_attr` are indices into OF_OpInfo.attrs, or -1. With `is_ref`, the
// argument is a variable.
typedef struct OF_ArgInfo {
  uint32_t struct_size;
  int32_t dtype;  // OF_INVALID if an attr gives the type.
  int32_t type_attr;
  int32_t type_list_attr;
  int32_t length_attr;
  int32_t is_ref;
  OF_String name;
  OF_String spec;  // As written.
  OF_String dims;  // As in "[B, N, 3]"; empty if the spec has none.
  OF_String doc;
  int32_t is_optional;  // Whether it may be left out.
  // Whether this is an input that the kernel changes, or the output of the same name that holds the
  // input's new value. Such outputs come last.
  int32_t is_mutable;
  int32_t is_strided;  // Whether the kernel takes it with any strides.
} OF_ArgInfo;

// One parameter of an op's function. Every language has them in the same order.
typedef struct OF_Parameter {
  int32_t is_attr;      // Nonzero for an attr, and 0 for an input.
  int32_t index;        // Into OF_OpInfo.attrs, or into OF_OpInfo.inputs.
  int32_t is_required;  // Whether a caller must give it.
  int32_t has_default;  // Whether this parameter and all later ones are optional.
} OF_Parameter;

// An op's interface: its `name`, `inputs`, `outputs` and `attrs`, and the `summary` and
// `description` from its doc. If it `is_deprecated`, `deprecation` says why. If it `is_stateful`,
// its outputs depend on more than its inputs, or it has an effect.
typedef struct OF_OpInfo {
  uint32_t struct_size;
  int32_t num_inputs;
  int32_t num_outputs;
  int32_t num_attrs;
  const OF_ArgInfo* const* inputs;
  const OF_ArgInfo* const* outputs;
  const OF_AttrInfo* const* attrs;
  OF_String name;
  OF_String source;  // As in "zero_out.cc:12".
  OF_String summary;
  OF_String description;
  OF_String deprecation;
  int32_t is_deprecated;
  int32_t is_stateful;
  int32_t has_shape_rule;  // Whether the op has a shape function, or dimensions in its spec.
  // The inputs, then the required attrs, and then the optional attrs. Attrs that the inputs decide
  // are not among them.
  const OF_Parameter* parameters;
  int32_t num_parameters;
  int32_t is_random;  // Whether its kernel draws numbers from a seed that the caller may give.
  // Whether the op computes each item of the batch dimensions, `...` in its spec, independently.
  int32_t is_batchable;
  int32_t is_from_function;  // Whether all the kernels in its library come from functions.
} OF_OpInfo;

// One kernel: the `op` and the type of `device` that it is for, and its `label`, `priority` and
// `source` line. `host_memory` names the arguments that stay on the CPU. If it `is_async`, a call
// may end on another thread.
typedef struct OF_KernelInfo {
  uint32_t struct_size;
  int32_t is_async;
  int32_t num_constraints;
  int32_t num_host_memory;
  const OF_Attr* constraints;  // For each constrained attr, the list of types that it may have.
  const OF_String* host_memory;
  OF_String op;
  OF_String device;
  OF_String label;
  OF_String source;
  int64_t priority;
  uint64_t promises;  // As in OF_KernelDecl.
} OF_KernelInfo;

// The gradient that a library gives an `op`, and its `source` line.
typedef struct OF_GradientInfo {
  uint32_t struct_size;
  int32_t is_differentiable;  // 0 if the op is marked as not differentiable.
  OF_String op;
  OF_String source;
} OF_GradientInfo;

// What one version of a plugin defines: its `ops`, `kernels` and `gradients`. It also has the
// plugin's `path`, the `prefix` that it was loaded under, and the `abi_level` that it needs.
typedef struct OF_LibraryInfo {
  uint32_t struct_size;
  uint32_t abi_level;
  OF_String path;
  OF_String digest;  // Of the file's content, in hexadecimal.
  OF_String prefix;
  int32_t num_ops;
  int32_t num_kernels;
  int32_t num_gradients;
  const OF_OpInfo* const* ops;  // Sorted by name.
  const OF_KernelInfo* const* kernels;
  const OF_GradientInfo* const* gradients;
  // The CPU levels that the file has code for, from the lowest, as in "x86-64-v3". There are none
  // for a plugin that does not record what it needs.
  const OF_String* cpu_levels;
  OF_String cpu_level;  // The level whose code runs.
  int64_t num_cpu_levels;
} OF_LibraryInfo;

// Returns what the library defines, or NULL for NULL.
OF_EXPORT const OF_LibraryInfo* OF_DescribeLibrary(const OF_Library* library);
// Returns the op's interface, or NULL for NULL.
OF_EXPORT const OF_OpInfo* OF_DescribeOp(const OF_Op* op);

// Returns the bytes that the library was loaded from, even if its file has changed since. They stay
// valid for the life of the process. The result is empty for ops that are linked in.
OF_EXPORT OF_Status* OF_LibraryContent(const OF_Library* library, OF_String* content);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_LIBRARY_H_

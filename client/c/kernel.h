// The C API: running one op at once, with no graph.

#ifndef OPFORGE_C_KERNEL_H_
#define OPFORGE_C_KERNEL_H_

#include "opforge/c/library.h"
#include "opforge/c/values.h"

#ifdef __cplusplus
extern "C" {
#endif

// An op's kernel object for one set of attr values and input types. Make it once and
// call it often. All such kernels share one set of resources, which lives as long as the process.
typedef struct OF_Kernel OF_Kernel;

// Describes one use of an op. `attrs` may omit the attrs that the inputs decide or that have
// defaults.
typedef struct OF_Signature {
  uint32_t struct_size;
  int32_t num_attrs;
  const OF_Attr* attrs;
  // The number of tensors in each of the op's input arguments, or NULL if each has one tensor. An
  // omitted optional input has size 0, and needs no entry if it comes last. A random op may be
  // given its seed as one more argument, a tensor of two int32 numbers.
  const int32_t* argument_sizes;
  const int32_t* input_types;  // For each tensor.
  int32_t num_arguments;       // The number of input arguments.
  // The device that OF_NewKernel makes the kernel for, or NULL for the CPU. OF_CallKernel copies
  // inputs that are elsewhere to where the kernel wants them.
  struct OF_Device* device;
  // Tells OF_InferShapes which int attrs are symbolic in the calling framework, so that their
  // values are only examples. Bit i stands for the op's attr i, and bit 63 for all attrs from 63
  // on.
  uint64_t symbolic_attrs;
} OF_Signature;

// Binds the op to `signature`, and runs its kernel's constructor.
OF_EXPORT OF_Status* OF_NewKernel(const OF_Op* op, const OF_Signature* signature,
                                  OF_Kernel** kernel);
// Deletes the handle. A cached kernel is destroyed once neither the cache nor any handle holds it.
OF_EXPORT void OF_DeleteKernel(OF_Kernel* kernel);

// A cache that shares one kernel among equal uses of one version of an op, for as long as the
// kernel lives. It keeps the `max_idle` most recently used stateless kernels, unless their attrs
// take over 64 KiB. It keeps every stateful kernel, and refuses to make more than 65,536 of them.
typedef struct OF_KernelCache OF_KernelCache;
// Makes an empty cache.
OF_EXPORT OF_Status* OF_NewKernelCache(int32_t max_idle, OF_KernelCache** cache);
// Deletes the cache. Handles that came from it keep working.
OF_EXPORT void OF_DeleteKernelCache(OF_KernelCache* cache);
// Returns a handle on the cached kernel for this use. On a miss, the kernel is made as by
// OF_NewKernel if `create` is set. Otherwise no constructor runs, and `*kernel` is set to NULL.
OF_EXPORT OF_Status* OF_FindKernel(OF_KernelCache* cache, const OF_Op* op,
                                   const OF_Signature* signature, int32_t create,
                                   OF_Kernel** kernel);

// Returns the kernel's input and output types, and through `host` its attrs and arguments.
OF_EXPORT const OF_Node* OF_KernelNode(const OF_Kernel* kernel);

// Makes the random ops that are given no seed repeatable from now on, in calls and in graphs. With
// NULL, they draw their seeds from the system again.
OF_EXPORT void OF_SetSeed(const uint64_t* seed);

// OF_CallOptions.flags.
enum {
  // Mutable inputs change in the caller's memory, and the outputs for their new values stay zeroed.
  // A mutable input that overlaps itself or another input is refused. Without this flag, no input
  // changes.
  OF_CALL_IN_PLACE = 1,
  // A kernel's write to an input that is not mutable reaches the caller's memory, and not a private
  // copy. This flag is for detecting such writes.
  OF_CALL_UNPROTECTED = 2
};

// Lets a framework run a kernel on its own memory and threads. Each part may be left zero.
typedef struct OF_CallOptions {
  uint32_t struct_size;
  // Whether `outputs` may hold tensors already. The kernel's results are then written into those
  // tensors, and must match their types and shapes. A zeroed entry is allocated as usual.
  int32_t has_outputs;
  void* user;  // The first argument of the functions below.
  // Fills in `data` and `buffer` for the output with this index, whose type and shape are set. It
  // is not called for strings.
  OF_Status* (*allocate_output)(void* user, int32_t index, OF_Tensor* tensor);
  // Calls `task` once for each index in [0, count), on any threads, and waits for all the calls.
  void (*run_tasks)(void* user, int32_t count, void (*task)(void* state, int32_t index),
                    void* state);
  // The number of threads that `run_tasks` has. If `run_tasks` is NULL, this limits how many of
  // OpForge's own threads are used.
  int32_t num_threads;
  // The stream that a kernel on an accelerator puts its work on, or NULL for OpForge's own. Inputs
  // in the device's memory must be ready on that stream, and outputs become ready on it.
  void* stream;
  // Whether outputs that OpForge allocates stay on the device. If not, they are copied to the CPU.
  int32_t keep_on_device;
  uint64_t flags;  // Any of OF_CALL_*.
  // Like `allocate_output`, but for a temporary in an accelerator's memory. It must set `buffer`,
  // which may be released while the stream still has work that uses the memory.
  OF_Status* (*allocate_temp)(void* user, OF_Tensor* tensor);
} OF_CallOptions;

// Runs the kernel. A strided input is copied unless its spec says `strided`. OF_KernelNode gives
// the lengths of `inputs` and `outputs`. After a failure, the caller has no new output to release.
// A stateful kernel works on copies, so it keeps none of the caller's memory after the call.
OF_EXPORT OF_Status* OF_CallKernel(const OF_Kernel* kernel, const OF_Tensor* inputs,
                                   OF_Tensor* outputs, const OF_CallOptions* options);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_KERNEL_H_

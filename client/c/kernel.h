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

// What one use of an op is given. The `attrs` may leave out those that the inputs decide, or that
// have defaults.
typedef struct OF_Signature {
  uint32_t struct_size;
  int32_t num_attrs;
  const OF_Attr* attrs;
  // The number of tensors in each of the op's input arguments; NULL if each has one. An optional
  // input that is left out has none, and at the end needs no entry. A random op may be given its
  // seed as one more argument, a tensor of two int32 numbers.
  const int32_t* argument_sizes;
  const int32_t* input_types;  // For each tensor.
  int32_t num_arguments;       // The number of input arguments.
  // The device that OF_NewKernel makes the kernel for, or NULL for the CPU. OF_CallKernel copies
  // inputs that are elsewhere to where the kernel wants them.
  struct OF_Device* device;
  // For OF_InferShapes: the int attrs whose values are only examples, as a framework has symbols
  // for them. Bit i stands for the op's attr i, and bit 63 for all from there on.
  uint64_t symbolic_attrs;
} OF_Signature;

// Binds the op to `signature`, and runs its kernel's constructor.
OF_EXPORT OF_Status* OF_NewKernel(const OF_Op* op, const OF_Signature* signature,
                                  OF_Kernel** kernel);
// Deletes the handle. A kernel object from a cache goes when neither the cache nor a handle has it.
OF_EXPORT void OF_DeleteKernel(OF_Kernel* kernel);

// Gives the same kernel object to equal uses of one version of an op, for as long as anyone has it.
// The cache keeps the `max_idle` stateless kernels that were asked for last, unless their attrs
// take over 64 KiB. It keeps every stateful kernel, and refuses to make more than 65,536 of those.
typedef struct OF_KernelCache OF_KernelCache;
// Makes an empty cache.
OF_EXPORT OF_Status* OF_NewKernelCache(int32_t max_idle, OF_KernelCache** cache);
// Handles that came from the cache keep working.
OF_EXPORT void OF_DeleteKernelCache(OF_KernelCache* cache);
// Gives a handle on the cache's kernel for this use. If the cache has none, it is made as by
// OF_NewKernel; or without `create`, which promises that no constructor runs, `kernel` gets NULL.
OF_EXPORT OF_Status* OF_FindKernel(OF_KernelCache* cache, const OF_Op* op,
                                   const OF_Signature* signature, int32_t create,
                                   OF_Kernel** kernel);

// The types of its inputs and outputs, and through `host` its attrs and arguments.
OF_EXPORT const OF_Node* OF_KernelNode(const OF_Kernel* kernel);

// Makes the random ops that are given no seed repeatable from now on, in calls and in graphs. With
// NULL, they draw their seeds from the system again.
OF_EXPORT void OF_SetSeed(const uint64_t* seed);

// OF_CallOptions.flags.
enum {
  // Mutable inputs change in the caller's memory, and the outputs for their new values stay zeroed.
  // A mutable input that overlaps itself or another is refused. Without this, no input changes.
  OF_CALL_IN_PLACE = 1,
  // A kernel's write to an input that is not mutable reaches the caller's memory, and not a private
  // copy. It is for finding such writes.
  OF_CALL_UNPROTECTED = 2
};

// Lets a framework run a kernel on its own memory and threads. Each part may be left zero.
typedef struct OF_CallOptions {
  uint32_t struct_size;
  // Whether `outputs` may hold tensors already. The kernel's result is then written into those,
  // and must have their types and shapes. A zeroed one is allocated as usual.
  int32_t has_outputs;
  void* user;  // The first argument of the functions below.
  // Fills in `data` and `buffer` for the output with this index, whose type and shape are set. It
  // is not called for strings.
  OF_Status* (*allocate_output)(void* user, int32_t index, OF_Tensor* tensor);
  // Calls `task` once for each index in [0, count), on any threads, and returns when all have.
  void (*run_tasks)(void* user, int32_t count, void (*task)(void* state, int32_t index),
                    void* state);
  int32_t num_threads;  // Of `run_tasks`; without that, the most of OpForge's own to use.
  // For a kernel on an accelerator: the stream to put its work on, or NULL for OpForge's own.
  // Inputs in the device's memory must be ready on that stream, and outputs there will be.
  void* stream;
  int32_t keep_on_device;  // Whether outputs that OpForge makes stay there, or come to the CPU.
  uint64_t flags;          // Any of OF_CALL_*.
  // As allocate_output, for a temporary in an accelerator's memory. It must set `buffer`, whose
  // release may come while the stream still has work that uses the memory.
  OF_Status* (*allocate_temp)(void* user, OF_Tensor* tensor);
} OF_CallOptions;

// Runs the kernel. An input may be strided, and is copied unless its spec says `strided`. `inputs`
// and `outputs` have one tensor for each that OF_KernelNode counts. After a failure, there is
// nothing to release in the outputs that the call would have made. A stateful kernel works on
// copies, so the caller's memory is free again when the call returns.
OF_EXPORT OF_Status* OF_CallKernel(const OF_Kernel* kernel, const OF_Tensor* inputs,
                                   OF_Tensor* outputs, const OF_CallOptions* options);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPFORGE_C_KERNEL_H_

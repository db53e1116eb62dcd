// A plugin in plain C, whose kernel only says which version it is. Tests make variants of it by
// editing the strings in the built file.

#include <stddef.h>

#include "opforge/plugin_abi.h"

#ifdef CALLS_HELPER
int Helper(void) __asm__("_ZN7helpers6HelperEv");
int CallHelper(void) { return Helper(); }
#endif

static OF_Status* Compute(void* kernel, OF_Frame* frame) {
  static OF_Status version = {sizeof(OF_Status), OF_UNKNOWN, OF_LITERAL("version 0000"), NULL};
  (void)kernel;
  (void)frame;
  return &version;
}

static const OF_Clause kInput = {OF_CLAUSE_INPUT, 0, OF_LITERAL("x: float"), 0};
static const OF_Clause kDevice = {OF_CLAUSE_DEVICE, 0, OF_LITERAL("CPU"), 0};

static const OF_OpDecl kOtherOp = {
    .struct_size = sizeof(OF_OpDecl),
    .statement = {OF_LITERAL("Other"), OF_LITERAL("probe.c"), 1, 0, NULL},
};

static const OF_OpDecl kProbeOp = {
    .struct_size = sizeof(OF_OpDecl),
    .next = &kOtherOp,
    .statement = {OF_LITERAL("Probe"), OF_LITERAL("probe.c"), 2, 1, &kInput},
};

static const OF_KernelDecl kKernel = {
    .struct_size = sizeof(OF_KernelDecl),
    .statement = {OF_LITERAL("Probe"), OF_LITERAL("probe.c"), 3, 1, &kDevice},
    .compute = Compute,
};

const OF_Manifest* OF_PluginManifest(void) {
  static const OF_Manifest kManifest = {
      .struct_size = sizeof(OF_Manifest), .abi_level = 1, .ops = &kProbeOp, .kernels = &kKernel};
  return &kManifest;
}

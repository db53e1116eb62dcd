// A whole plugin in plain C: Echo gives back the string that it is given.

#include <stddef.h>

#include "opforge/plugin_abi.h"

static OF_Status* Compute(void* kernel, OF_Frame* frame) {
  (void)kernel;
  return frame->node->host->set_output(frame, 0, frame->inputs[0]);
}

static const OF_Clause kSpecs[] = {
    {OF_CLAUSE_INPUT, __LINE__, OF_LITERAL("name: string[]"), 0},
    {OF_CLAUSE_OUTPUT, __LINE__, OF_LITERAL("text: string[]"), 0},
};

static const OF_OpDecl kOp = {
    .struct_size = sizeof(OF_OpDecl),
    .statement = {OF_LITERAL("Echo"), OF_LITERAL(__FILE__), __LINE__, 2, kSpecs},
};

static const OF_Clause kDevice = {OF_CLAUSE_DEVICE, 0, OF_LITERAL("CPU"), 0};

static const OF_KernelDecl kKernel = {
    .struct_size = sizeof(OF_KernelDecl),
    .statement = {OF_LITERAL("Echo"), OF_LITERAL(__FILE__), __LINE__, 1, &kDevice},
    .compute = Compute,
};

const OF_Manifest* OF_PluginManifest(void) {
  static const OF_Manifest kManifest = {
      .struct_size = sizeof(OF_Manifest), .abi_level = 1, .ops = &kOp, .kernels = &kKernel};
  return &kManifest;
}

// Everything that a CPU op needs: REGISTER_OP, REGISTER_KERNEL_BUILDER, REGISTER_OP_GRADIENT,
// OpKernel, Tensor and Status.
//
// opforge/function.h adds REGISTER_FUNCTION, which is the shorter way to write most ops.
//
// The SDK is header-only, and a plugin links against nothing:
//
//   opforge build my_op.cc -o my_op.so

#ifndef OPFORGE_OP_H_
#define OPFORGE_OP_H_

#include "opforge/base/macros.h"

#if !defined(__cpp_exceptions) && !defined(__CUDA_ARCH__)
#error "OpForge turns exceptions into errors, so it needs them: compile without -fno-exceptions"
#else

#include <string>
#include <vector>

#include "opforge/base/errors.h"
#include "opforge/base/tensor.h"
#include "opforge/base/tensor_printer.h"
#include "opforge/sdk/async_kernel.h"
#include "opforge/sdk/common_shape_fns.h"
#include "opforge/sdk/inference_context.h"
#include "opforge/sdk/op_kernel.h"
#include "opforge/sdk/register_gradient.h"
#include "opforge/sdk/register_kernel.h"
#include "opforge/sdk/register_op.h"
#include "opforge/sdk/register_tangent.h"
#include "opforge/sdk/resource.h"

#endif
#endif  // OPFORGE_OP_H_

// The C API of libopforge.so, which every language binding uses.
//
// - Values (OF_Status, OF_Tensor, OF_Attr and so on) are those of opforge/plugin_abi.h.
// - A function that returns OF_Status* returns NULL for success. Pass a failure to OF_DeleteStatus.
// - Arguments are borrowed for the call, and what a function writes through a pointer is the
//   caller's, unless its comment says otherwise. OF_Delete* functions accept NULL.
// - Zero a struct that you pass in, and set its `struct_size`. An options struct may be NULL. A
//   library that is older than your headers fails with OF_UNIMPLEMENTED if you set a field that it
//   lacks. In a struct that the library returns, such a field lies past `struct_size`.
// - Every function is safe to call from many threads, unless its comment says otherwise.

#ifndef OPFORGE_C_API_H_
#define OPFORGE_C_API_H_

#include "opforge/c/cluster.h"
#include "opforge/c/devices.h"
#include "opforge/c/files.h"
#include "opforge/c/gradient_trace.h"
#include "opforge/c/gradients.h"
#include "opforge/c/graph.h"
#include "opforge/c/inference.h"
#include "opforge/c/kernel.h"
#include "opforge/c/library.h"
#include "opforge/c/nn.h"
#include "opforge/c/session.h"
#include "opforge/c/tangent_trace.h"
#include "opforge/c/toolchain.h"
#include "opforge/c/type_rules.h"
#include "opforge/c/values.h"

#endif  // OPFORGE_C_API_H_

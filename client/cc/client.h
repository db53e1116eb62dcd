// The C++ API for programs: load plugins, call ops, and build and run graphs.
//
// It is header-only over the C API, so a program may be built with any compiler and any standard
// library. Link with -lopforge. opforge/ops.h has the wrappers of the standard ops.

#ifndef OPFORGE_CLIENT_H_
#define OPFORGE_CLIENT_H_

#if __cplusplus < 201703L
#error "OpForge needs C++17 or later: compile with -std=c++17"
#else

#include "opforge/base/errors.h"
#include "opforge/base/tensor_printer.h"
#include "opforge/cc/call.h"
#include "opforge/cc/cluster.h"
#include "opforge/cc/files.h"
#include "opforge/cc/gradients.h"
#include "opforge/cc/graph.h"
#include "opforge/cc/graph_def_builder.h"
#include "opforge/cc/library.h"
#include "opforge/cc/literal.h"
#include "opforge/cc/node_builder.h"
#include "opforge/cc/scope.h"
#include "opforge/cc/session.h"

#endif
#endif  // OPFORGE_CLIENT_H_

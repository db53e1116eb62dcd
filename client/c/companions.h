// The libraries that libopforge.so opens from its own folder on first use, so that a process does
// not pay for protobuf, gRPC or UCX until it needs them. Not installed.

#ifndef OPFORGE_CLIENT_C_COMPANIONS_H_
#define OPFORGE_CLIENT_C_COMPANIONS_H_

#include "distributed/library.h"
#include "runtime/files/protobuf/codec.h"

namespace opforge::c_api {

// Each throws if its library cannot be opened, and tries again on the next call.
const runtime::GraphCodec& Codec();
const distributed::ClusterLibrary& Cluster();
const distributed::FabricLibrary& Ucx();

}  // namespace opforge::c_api

#endif  // OPFORGE_CLIENT_C_COMPANIONS_H_

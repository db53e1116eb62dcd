// Choosing the device for a node.

#ifndef OPFORGE_RUNTIME_GRAPH_PLACE_H_
#define OPFORGE_RUNTIME_GRAPH_PLACE_H_

#include <string_view>

#include "framework/host/bound_op.h"
#include "opforge/base/status.h"
#include "runtime/device/device.h"

namespace opforge::runtime {

// The first of the devices that matches the request and for which the op has a kernel.
Status Place(const host::BoundOp& node, std::string_view request, const Devices& devices,
             const Device** device);

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_GRAPH_PLACE_H_

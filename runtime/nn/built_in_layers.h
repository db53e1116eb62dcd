// The forward functions of the layers that need no code from their user.

#ifndef OPFORGE_RUNTIME_NN_BUILT_IN_LAYERS_H_
#define OPFORGE_RUNTIME_NN_BUILT_IN_LAYERS_H_

#include <string>
#include <string_view>

#include "opforge/base/attr_value.h"
#include "runtime/nn/layer.h"

namespace opforge::runtime::nn {

// Throws an Error for an unknown kind, or for attrs that do not fit it.
ForwardFunction BuiltInLayer(std::string_view kind, AttrList attrs);

// The bottoms are the op's inputs, and the tops its outputs.
ForwardFunction OpLayer(std::string op, AttrList attrs);

}  // namespace opforge::runtime::nn

#endif  // OPFORGE_RUNTIME_NN_BUILT_IN_LAYERS_H_

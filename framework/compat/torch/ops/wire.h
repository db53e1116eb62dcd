// The format in which values pass between Python and the op "Extension>NAME". Plugins that are
// already built use this format, so it may be extended but never changed.
// client/python/opforge/_extension/wire.py is the Python side.
//
// A value is a letter, then a little-endian int64, and then what the letter needs:
//
//   N  None                B  a bool, which is the int64    I  an integer, which is the int64
//   D  a double, whose bits are the int64
//   S  that many bytes of UTF-8       Y  that many bytes
//   L  a list of that many values     U  a tuple            M  a dict's keys and values in turn
//   T  a tensor, as that many more int64

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_WIRE_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_WIRE_H_

#include <functional>
#include <string>
#include <string_view>

#include "framework/compat/torch/ops/function.h"

namespace opforge::aten {

// Throws if the bytes are not one whole value.
IValue Decode(std::string_view bytes, const std::function<at::Tensor(const Sizes&)>& tensor_for);

// A tensor that is not defined becomes None.
void Encode(const IValue& value, const std::function<Sizes(In)>& describe, std::string* bytes);

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_WIRE_H_

// An op's arguments as ONNX Runtime can declare them.
//
// A custom op has no type variables, and at most one list on each side, at the end. So an op is
// declared once for each value of the type attrs that its inputs pass on to its outputs. The first
// argument that cannot be declared by itself, and all arguments after it, become one variadic
// parameter. Whatever the declaration cannot express is checked when the node's kernel is made.

#ifndef OPFORGE_BRIDGES_ONNXRUNTIME_FORMALS_H_
#define OPFORGE_BRIDGES_ONNXRUNTIME_FORMALS_H_

#include <map>
#include <set>
#include <vector>

#include "bridges/common/ops.h"

namespace opforge::bridges::ort {

// The input or the output parameters. DT_INVALID stands for any type.
struct Formals {
  bool operator==(const Formals& other) const {
    return types == other.types && optional == other.optional &&
           ends_variadic == other.ends_variadic;
  }

  std::vector<DataType> types;
  std::set<size_t> optional;  // Indices into `types`.
  bool ends_variadic = false;
};

// Maps a mutable input's position to the position of its new value, if both positions are fixed.
using InPlace = std::map<int, int>;

struct Overload {
  bool operator==(const Overload& other) const {
    return inputs == other.inputs && outputs == other.outputs && in_place == other.in_place;
  }

  Formals inputs;
  Formals outputs;
  InPlace in_place = {};
};

// Returns the op's overloads. A skipped op gets one overload that accepts anything, so that a model
// which uses the op reaches the bridge and gets the reason as an error.
std::vector<Overload> OverloadsOf(const Op& op);

}  // namespace opforge::bridges::ort

#endif  // OPFORGE_BRIDGES_ONNXRUNTIME_FORMALS_H_

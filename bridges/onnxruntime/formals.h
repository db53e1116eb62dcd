// An op's arguments as ONNX Runtime can declare them.
//
// A custom op has no type variables, and at most one list on each side, at the end. So an op is
// declared once for each value of the type attrs that its inputs pass on to its outputs, and from
// the first argument that cannot be declared by itself, all the rest is one variadic parameter.
// What that leaves unsaid is checked when the node's kernel is made.

#ifndef OPFORGE_BRIDGES_ONNXRUNTIME_FORMALS_H_
#define OPFORGE_BRIDGES_ONNXRUNTIME_FORMALS_H_

#include <map>
#include <set>
#include <vector>

#include "bridges/common/ops.h"

namespace opforge::bridges::ort {

// The parameters of one side. DT_INVALID stands for any type.
struct Formals {
  bool operator==(const Formals& other) const {
    return types == other.types && optional == other.optional &&
           ends_variadic == other.ends_variadic;
  }

  std::vector<DataType> types;
  std::set<size_t> optional;  // Indices into `types`.
  bool ends_variadic = false;
};

// The places of mutable inputs, each with that of its new value, where both are fixed.
using InPlace = std::map<int, int>;

struct Overload {
  bool operator==(const Overload& other) const {
    return inputs == other.inputs && outputs == other.outputs && in_place == other.in_place;
  }

  Formals inputs;
  Formals outputs;
  InPlace in_place = {};
};

// An op that is skipped gets one that takes anything, so that a model's use of it reaches the
// bridge, which says why.
std::vector<Overload> OverloadsOf(const Op& op);

}  // namespace opforge::bridges::ort

#endif  // OPFORGE_BRIDGES_ONNXRUNTIME_FORMALS_H_

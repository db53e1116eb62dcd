// ShapeFrame: the host's side of one call of a shape function.

#ifndef OPFORGE_FRAMEWORK_HOST_SHAPE_FRAME_H_
#define OPFORGE_FRAMEWORK_HOST_SHAPE_FRAME_H_

#include <cstdint>

#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// The methods are OF_Host's functions for shape functions. framework/binding implements them.
class ShapeFrame : public OF_ShapeFrame {
 public:
  static ShapeFrame& FromAbi(OF_ShapeFrame* frame) { return *static_cast<ShapeFrame*>(frame); }

  virtual Status MakeDim(int64_t value, const OF_SymbolicDim** dim) = 0;
  virtual Status CombineDims(int32_t operation, const OF_SymbolicDim* a, const OF_SymbolicDim* b,
                             const OF_SymbolicDim** dim) = 0;
  virtual Status MakeShape(int64_t rank, const OF_SymbolicDim* const* dims,
                           const OF_SymbolicShape** shape) = 0;
  virtual Status InputValue(int32_t index, const OF_Tensor** value) = 0;
  virtual Status InputAsShape(int32_t index, const OF_SymbolicShape** shape) = 0;

 protected:
  explicit ShapeFrame(const OF_Node* bound) : OF_ShapeFrame{sizeof(OF_ShapeFrame), bound, {}, {}} {}
  ~ShapeFrame() = default;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SHAPE_FRAME_H_

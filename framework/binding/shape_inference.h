// ShapeInference: the shapes of a node's outputs, from the dimensions in its spec and from its
// shape function, before anything runs.

#ifndef OPFORGE_FRAMEWORK_BINDING_SHAPE_INFERENCE_H_
#define OPFORGE_FRAMEWORK_BINDING_SHAPE_INFERENCE_H_

#include <cstdint>
#include <forward_list>
#include <vector>

#include "framework/host/bound_op.h"
#include "framework/host/shape_frame.h"
#include "opforge/base/span.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor.h"
#include "opforge/plugin_abi.h"

namespace opforge::binding {

// What is known of one input. Only `shape` is needed.
struct KnownInput {
  const PartialTensorShape* shape = nullptr;
  const Tensor* value = nullptr;
  const PartialTensorShape* spells = nullptr;  // Set if the value is some tensor's sizes.
};

// Returns what is known of an output of `op`. The values of the standard ops Const and Shape are
// known without a run, so shape functions can use them. `first_input` is null if the op has no
// input.
KnownInput KnownOutput(const host::BoundOp& op, const PartialTensorShape& shape,
                       const PartialTensorShape* first_input);

// A size that records its origin, so that a framework can recompute it with its own symbols. An
// unknown size comes from an input, an attr or an operation, or else depends on the data.
struct SymbolicDim : OF_SymbolicDim {
  int32_t input = -1;  // An index into the tensors that the caller gave.
  int32_t axis = 0;
  int32_t attr = -1;
  int32_t operation = 0;  // One of OF_DIM_*.
  const SymbolicDim* operands[2] = {};
};

// Use an object once. It owns every size and shape that it hands out.
class ShapeInference final : public host::ShapeFrame {
 public:
  // `symbolic_attrs` is a sum of AttrBit values. A size that the spec takes from such an attr
  // counts as unknown.
  ShapeInference(const host::BoundOp& bound, Span<KnownInput> known, uint64_t symbolic_attrs = 0);
  ShapeInference(const ShapeInference&) = delete;
  ShapeInference& operator=(const ShapeInference&) = delete;

  // A failure names the node, and gives the inputs' shapes.
  Status Run();

  const OF_SymbolicShape& output(int index) const { return *output_shapes_[index]; }
  PartialTensorShape OutputShape(int index) const;

  Status MakeDim(int64_t value, const OF_SymbolicDim** dim) override;
  Status CombineDims(int32_t operation, const OF_SymbolicDim* a, const OF_SymbolicDim* b,
                     const OF_SymbolicDim** dim) override;
  Status MakeShape(int64_t rank, const OF_SymbolicDim* const* dims,
                   const OF_SymbolicShape** shape) override;
  Status InputValue(int32_t index, const OF_Tensor** value) override;
  Status InputAsShape(int32_t index, const OF_SymbolicShape** shape) override;

 private:
  struct Shape : OF_SymbolicShape {
    std::vector<const OF_SymbolicDim*> storage;
  };
  struct Algebra;

  SymbolicDim* NewDim(int64_t value);
  const OF_SymbolicShape* NewShape(int64_t rank, std::vector<const OF_SymbolicDim*> dims);
  const OF_SymbolicShape* NewShape(const PartialTensorShape& sizes, int32_t input);
  Status ApplySpec();
  Status ApplyFunction();
  Status Refine(int index, const OF_SymbolicShape* shape);

  const host::BoundOp& bound_;  // The plugin's view of the node. Input indices here follow it.
  const uint64_t symbolic_attrs_;
  const PartialTensorShape left_out_;
  std::vector<KnownInput> known_;
  int32_t last_unknown_input_ = -1;  // The last unknown input whose value the function asked for.
  std::forward_list<SymbolicDim> dims_;
  std::forward_list<Shape> shapes_;
  std::vector<const OF_SymbolicShape*> input_shapes_;
  std::vector<const OF_SymbolicShape*> output_shapes_;
};

}  // namespace opforge::binding

#endif  // OPFORGE_FRAMEWORK_BINDING_SHAPE_INFERENCE_H_

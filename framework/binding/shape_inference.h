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
  const PartialTensorShape* spells = nullptr;  // If the value is a vector of some tensor's sizes.
};

// What is known of an output of `op`. Shape functions can see through the two standard ops whose
// values need no run. `first_input` is null if the op has no input.
KnownInput KnownOutput(const host::BoundOp& op, const PartialTensorShape& shape,
                       const PartialTensorShape* first_input);

// A size that knows how it came about, so that a framework can redo it with symbols of its own. An
// unknown one is an input's, an attr's or an operation's result, or else depends on the data.
struct SymbolicDim : OF_SymbolicDim {
  int32_t input = -1;  // Among the tensors that the caller gave.
  int32_t axis = 0;
  int32_t attr = -1;
  int32_t operation = 0;  // One of OF_DIM_*.
  const SymbolicDim* operands[2] = {};
};

// Use an object once. It owns every size and shape that it hands out.
class ShapeInference final : public host::ShapeFrame {
 public:
  // A size that the spec takes from one of the `symbolic_attrs`, a sum of AttrBit, counts as
  // unknown.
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

  const host::BoundOp& bound_;  // As the plugin sees it, which is how all inputs here are counted.
  const uint64_t symbolic_attrs_;
  const PartialTensorShape left_out_;
  std::vector<KnownInput> known_;
  int32_t last_unknown_input_ = -1;  // Of those whose values the function has asked for.
  std::forward_list<SymbolicDim> dims_;
  std::forward_list<Shape> shapes_;
  std::vector<const OF_SymbolicShape*> input_shapes_;
  std::vector<const OF_SymbolicShape*> output_shapes_;
};

}  // namespace opforge::binding

#endif  // OPFORGE_FRAMEWORK_BINDING_SHAPE_INFERENCE_H_

// How the window of a convolution or a pooling slides over a batch of images. Kernels and shape
// functions share these checks: in the latter, a size may be -1, for unknown.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_WINDOW_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_WINDOW_H_

#include <cstdint>

#include "opforge/op.h"
#include "plugins/standard/dense/simd/window_kernels.h"

namespace opforge::standard::dense {

// The height or the width. Tap k of output o lies on the input o * stride + k * dilation - before.
struct Axis {
  int64_t padded() const { return before + input + after; }

  // The inputs that an output's window covers. For a dilation of 1.
  Taps InputsOf(int64_t output_index) const;
  // The outputs in [begin, end) that have a tap on an input. They lie OutputStep() apart.
  Taps OutputsOver(int64_t input_index, int64_t begin, int64_t end) const;
  int64_t OutputStep() const;

  int64_t input = -1, output = -1;
  int64_t size = -1, stride = 1, dilation = 1;
  int64_t before = 0, after = 0;
};

struct Geometry {
  int64_t batch, channels;
  Axis y, x;
};

// A node's attrs: strides, padding and data_format, and any of ksize, dilations and
// explicit_paddings that its op has.
class Window {
 public:
  Status Read(const NodeInfo& node);

  // Slides the window over `images`, the argument with this name. A convolution gives its `filter`,
  // which has passed CheckImages; a pooling has the size in ksize.
  Status Place(const char* name, const PartialTensorShape& images, const PartialTensorShape* filter,
               Geometry* geometry) const;

  // The shape of the output, in which unknown sizes keep their identity where they can.
  ShapeHandle OutputShape(InferenceContext* c, ShapeHandle images, const Geometry& geometry,
                          DimensionHandle channels) const;

 private:
  Status Place(const char* dimension, Axis* axis) const;

  bool same_ = false;
  Axis y_, x_;
};

// Checks that an argument has 4 dimensions. `layout` names them, for the error.
Status CheckImages(const char* name, const PartialTensorShape& shape,
                   const char* layout = "[batch, height, width, channels]");

// Checks that an argument has the shape of the forward op's "input" or "output".
Status CheckShapeOf(const char* what, const PartialTensorShape& expected, const char* name,
                    const PartialTensorShape& shape);

inline int64_t SizeOf(const PartialTensorShape& shape, int dimension) {
  return shape.unknown_rank() ? -1 : shape.dim_size(dimension);
}

inline PartialTensorShape InputShape(InferenceContext* c, int index) {
  return c->ToPartialTensorShape(c->input(index));
}

// The inner loops for the instruction set that is in use. T is float or double.
template <typename T>
WindowKernels<T> ActiveWindowKernels();

// A kernel that has a Window, and whose Run may fail.
class WindowOp : public OpKernel {
 public:
  explicit WindowOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, window_.Read(*context));
  }

  void Compute(OpKernelContext* context) final { OP_REQUIRES_OK(context, Run(context, window_)); }

 private:
  virtual Status Run(OpKernelContext* context, const Window& window) const = 0;

  Window window_;
};

#define OPFORGE_REGISTER_WINDOW_KERNELS(op, Kernel)                                              \
  REGISTER_KERNEL_BUILDER(                                                                       \
      Name(op).Device(DEVICE_CPU).TypeConstraint<float>("T").WritesAllOutputs(), Kernel<float>); \
  REGISTER_KERNEL_BUILDER(                                                                       \
      Name(op).Device(DEVICE_CPU).TypeConstraint<double>("T").WritesAllOutputs(), Kernel<double>)

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_WINDOW_H_

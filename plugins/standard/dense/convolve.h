// A convolution and its two gradients, each as a matrix product.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_CONVOLVE_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_CONVOLVE_H_

#include <cstdint>

#include "opforge/op.h"
#include "plugins/standard/dense/window.h"

namespace opforge::standard::dense {

// The channels fall into groups, and each group of outputs sees one group of inputs.
struct Convolution : Geometry {
  int64_t groups() const { return channels / group_inputs; }
  int64_t group_outputs() const { return outputs / groups(); }

  int64_t group_inputs;  // The filter's third size.
  int64_t outputs;       // Its fourth.
};

// Each computes its last argument from the two before it. All three must have elements.
template <typename T>
struct Convolve {
  static void Forward(OpKernelContext* context, const Convolution& conv, const T* input,
                      const T* filter, T* output);
  static void ToFilter(OpKernelContext* context, const Convolution& conv, const T* input,
                       const T* output, T* filter);
  static void ToInput(OpKernelContext* context, const Convolution& conv, const T* filter,
                      const T* output, T* input);
};

extern template struct Convolve<float>;
extern template struct Convolve<double>;

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_CONVOLVE_H_

// A convolution in which each input channel is a group of its own. As a matrix product, it would
// fill one lane of each vector.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_DEPTHWISE_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_DEPTHWISE_H_

#include "opforge/op.h"
#include "plugins/standard/dense/convolve.h"
#include "plugins/standard/dense/epilogue.h"

namespace opforge::standard::dense {

// All three arrays must have elements. Only float takes an epilogue, and that has no addend.
template <typename T>
void ConvolveDepthwise(OpKernelContext* context, const Convolution& conv, const T* input,
                       const T* filter, T* output, const Epilogue& epilogue = {});

}  // namespace opforge::standard::dense

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_DEPTHWISE_H_

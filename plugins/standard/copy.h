// Moving elements by their size alone, so that one piece of code serves every type.

#ifndef OPFORGE_PLUGINS_STANDARD_COPY_H_
#define OPFORGE_PLUGINS_STANDARD_COPY_H_

#include <cstdint>
#include <type_traits>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/walk.h"

namespace opforge::standard {

// Strings move as the pointer and length in which they cross the ABI. The standard ops ask for no
// view of strings, which would make the SDK convert every one that passes through them.
int64_t ElementBytes(const Tensor& tensor);

inline constexpr int64_t kLargestElement = 16;

// Calls `visitor` with the size of an element as a std::integral_constant.
template <int64_t kBytes = 1, typename Visitor>
void VisitElementBytes(int64_t bytes, Visitor visitor) {
  if constexpr (kBytes < kLargestElement) {
    if (bytes != kBytes) return VisitElementBytes<2 * kBytes>(bytes, visitor);
  }
  visitor(std::integral_constant<int64_t, kBytes>());
}

// Copies operand 1 to operand 0.
TileLoop CopyLoop(int64_t element_bytes);

// A strided view of a tensor's elements, which starts as the whole tensor.
struct Window {
  explicit Window(const Tensor& tensor);

  // Makes the element with this index along `axis` the first.
  Window& Skip(int64_t axis, int64_t index) {
    data += index * steps[axis];
    return *this;
  }

  const char* data;
  int64_t element_bytes;
  Integers steps;  // In bytes.
};

// Copies a block of this shape. `to` must be a window on an output.
void CopyBlock(OpKernelContext* context, const TensorShape& shape, const Window& from,
               const Window& to);

// Allocates an output and copies into it the block at the start of `from`.
Status CopyToOutput(OpKernelContext* context, int index, const TensorShape& shape,
                    const Window& from);

// Allocates output 0 and gives each element the value at `element`.
Status FillOutput(OpKernelContext* context, const TensorShape& shape, const void* element);
// The same for a kernel that goes on to write into the output, and so calls FinishOutput itself.
Status AllocateFilled(OpKernelContext* context, const TensorShape& shape, const void* element,
                      Tensor** output);
// The same with zero, false or the empty string.
Status AllocateZeros(OpKernelContext* context, const TensorShape& shape, Tensor** output);

// Call this when an output is complete. Strings that were copied into it point at the inputs' text
// until then.
Status FinishOutput(OpKernelContext* context, int index);

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_COPY_H_

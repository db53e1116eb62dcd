// The padding of a window that slides over an image.

#ifndef OPFORGE_COMPAT_PADDING_H_
#define OPFORGE_COMPAT_PADDING_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "opforge/compat/node_def.h"

namespace tensorflow {

enum Padding { VALID = 1, SAME = 2, EXPLICIT = 3 };

inline std::string GetPaddingAttrString() { return "padding: {'SAME', 'VALID'}"; }

inline Status GetPaddingFromString(std::string_view text, Padding* padding) {
  *padding = text == "VALID" ? VALID : text == "SAME" ? SAME : EXPLICIT;
  if (*padding != EXPLICIT || text == "EXPLICIT") return OkStatus();
  return errors::NotFound("'", text, "' is not a kind of padding: use SAME, VALID or EXPLICIT");
}

inline Status GetNodeAttr(const NodeDef& node, std::string_view name, Padding* padding) {
  std::string text;
  TF_RETURN_IF_ERROR(node.GetAttr(name, &text));
  return GetPaddingFromString(text, padding);
}

// The number of windows in one dimension. `before` and `after` are inputs if padding is EXPLICIT.
inline Status GetWindowedOutputSizeVerbose(int64_t size, int64_t window, int64_t dilation,
                                           int64_t stride, Padding padding, int64_t* count,
                                           int64_t* before, int64_t* after) {
  if (stride < 1 || dilation < 1) {
    return errors::InvalidArgument("the stride ", stride, " and the dilation ", dilation,
                                   " must be positive");
  }
  const int64_t reach = (window - 1) * dilation + 1;
  if (padding == VALID) *before = *after = 0;
  if (padding == SAME) {
    *count = (size + stride - 1) / stride;
    const int64_t missing = std::max<int64_t>((*count - 1) * stride + reach - size, 0);
    *before = missing / 2;
    *after = missing - *before;
  } else {
    *count = (*before + size + *after - reach + stride) / stride;
  }
  if (*count >= 0) return OkStatus();
  return errors::InvalidArgument("a window of ", reach, " does not fit in a size of ", size);
}

inline Status GetWindowedOutputSizeVerbose(int64_t size, int64_t window, int64_t stride,
                                           Padding padding, int64_t* count, int64_t* before,
                                           int64_t* after) {
  return GetWindowedOutputSizeVerbose(size, window, 1, stride, padding, count, before, after);
}

inline Status GetWindowedOutputSize(int64_t size, int64_t window, int64_t dilation, int64_t stride,
                                    Padding padding, int64_t* count, int64_t* before) {
  if (padding == EXPLICIT) return errors::Internal("EXPLICIT needs GetWindowedOutputSizeVerbose");
  int64_t after = 0;
  return GetWindowedOutputSizeVerbose(size, window, dilation, stride, padding, count, before,
                                      &after);
}

inline Status GetWindowedOutputSize(int64_t size, int64_t window, int64_t stride, Padding padding,
                                    int64_t* count, int64_t* before) {
  return GetWindowedOutputSize(size, window, 1, stride, padding, count, before);
}

}  // namespace tensorflow

#endif  // OPFORGE_COMPAT_PADDING_H_

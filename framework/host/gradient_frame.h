// GradientFrame: the host's side of one call of a gradient function.

#ifndef OPFORGE_FRAMEWORK_HOST_GRADIENT_FRAME_H_
#define OPFORGE_FRAMEWORK_HOST_GRADIENT_FRAME_H_

#include "opforge/base/attr_value.h"
#include "opforge/base/span.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// The methods are OF_Host's functions for gradient functions. framework/binding implements them.
class GradientFrame : public OF_GradientFrame {
 public:
  static GradientFrame& FromAbi(OF_GradientFrame* frame) {
    return *static_cast<GradientFrame*>(frame);
  }

  virtual Status EmitOp(std::string_view op, Span<OF_Values> arguments, AttrList attrs,
                        bool inherit_attrs, OF_Values* results) = 0;
  virtual Status EmitConstant(const Tensor& tensor, const OF_Value** value) = 0;
  virtual Status ReturnGradients(Span<const OF_Value*> gradients) = 0;

 protected:
  ~GradientFrame() = default;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_GRADIENT_FRAME_H_

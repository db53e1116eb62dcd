// For gradient functions whose formulas would need conjugates to hold for complex numbers.

#ifndef OPFORGE_PLUGINS_STANDARD_GRADIENTS_REAL_ONLY_H_
#define OPFORGE_PLUGINS_STANDARD_GRADIENTS_REAL_ONLY_H_

#include "opforge/op.h"

namespace opforge::standard {

template <typename Function>
auto RealOnly(Function function) {
  return [function](GradientContext* c) {
    if (DataTypeIsComplex(c->input_type(0))) {
      throw Error(errors::Unimplemented("it does not handle complex numbers"));
    }
    return function(c);
  };
}

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_GRADIENTS_REAL_ONLY_H_

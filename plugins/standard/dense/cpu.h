// Which vector instructions the standard kernels use.

#ifndef OPFORGE_PLUGINS_STANDARD_DENSE_CPU_H_
#define OPFORGE_PLUGINS_STANDARD_DENSE_CPU_H_

#include "framework/host/cpu/active_isa.h"

namespace opforge::standard {

using host::ActiveCpuLevel;
using host::VectorBytes;
using host::WithActiveIsa;

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_DENSE_CPU_H_

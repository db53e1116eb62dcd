// TensorFlow's API for custom ops, as spellings over OpForge's SDK. Every TensorFlow include path
// leads here, so an op's source compiles as it is. docs/porting.md says what is supported.

#ifndef OPFORGE_TENSORFLOW_H_
#define OPFORGE_TENSORFLOW_H_

#include "opforge/op.h"

// If op.h rejected the compiler's settings, skip the rest, so that its error is the only one.
#ifdef REGISTER_OP

// nvcc would warn of each defaulted function in Eigen, and that each Compute hides the SDK's.
#ifdef __NVCC__
#pragma nv_diag_suppress 20012, 997
#endif

// Op sources expect TensorFlow's headers to include these standard headers.
#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <deque>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "opforge/compat/bounds_check.h"
#include "opforge/compat/hash_table.h"
#include "opforge/compat/integer_math.h"
#include "opforge/compat/macros.h"
#include "opforge/compat/map_util.h"
#include "opforge/compat/numeric_op.h"
#include "opforge/compat/op_kernel.h"
#include "opforge/compat/random.h"
#include "opforge/compat/register_types.h"
#include "opforge/compat/resource_kernels.h"
#include "opforge/compat/shape_inference.h"
#include "opforge/compat/strings.h"
#include "opforge/compat/tensor_format.h"
#include "opforge/compat/tensor_util.h"
#include "opforge/compat/unsupported.h"
#include "opforge/logging.h"

// Newer TensorFlow keeps its basics in this namespace, and repeats them in its own.
namespace tsl {
using namespace ::tensorflow;
}

#if !defined(OPFORGE_SYSTEM_ABSEIL) && !defined(ABSL_BASE_CONFIG_H_)
#include "opforge/compat/abseil.h"
#endif

#endif
#endif  // OPFORGE_TENSORFLOW_H_

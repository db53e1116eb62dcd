// PyTorch's C++ API for extensions, over OpForge's SDK. Every PyTorch include path leads here, so
// an extension's source compiles as it is. These headers mostly declare: the code is in
// libopforge_aten.a, which a plugin links. docs/torch-extensions.md says what is supported.

#ifndef OPFORGE_TORCH_H_
#define OPFORGE_TORCH_H_

#if defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI
#error "Leave out -D_GLIBCXX_USE_CXX11_ABI=0: a plugin passes no C++ object to PyTorch."
#endif

// With these headers, as with PyTorch's, an unqualified `abs(x)` or `sqrt(x)` of a float returns a
// float.
#include <math.h>
#include <stdlib.h>

// Extensions rely on PyTorch's headers to include these standard headers.
#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <cassert>
#include <cfloat>
#include <chrono>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <queue>
#include <random>
#include <set>
#include <sstream>
#include <stack>
#include <string>
#include <thread>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "opforge/compat/torch/autograd.h"
#include "opforge/compat/torch/dispatch.h"
#include "opforge/compat/torch/functions.h"
#include "opforge/compat/torch/indexing.h"
#include "opforge/compat/torch/library.h"
#include "opforge/compat/torch/parallel.h"
#include "opforge/compat/torch/pybind.h"
#include "opforge/logging.h"

// In PyTorch, this macro marks a range for the profiler. It does nothing here, so the profiler sees
// the whole call as one event.
#define RECORD_FUNCTION(...) static_cast<void>(0)

#ifdef _OPENMP
#include <omp.h>
#endif

#ifdef __CUDACC__
#include "opforge/compat/torch/cuda_source.h"
#endif

#endif  // OPFORGE_TORCH_H_

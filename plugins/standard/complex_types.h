// The type sets with complex numbers, apart from the others as <complex> is slow to compile.

#ifndef OPFORGE_PLUGINS_STANDARD_COMPLEX_TYPES_H_
#define OPFORGE_PLUGINS_STANDARD_COMPLEX_TYPES_H_

#include <complex>

#include "plugins/standard/element_types.h"

namespace opforge::standard {

using SignedNumbers = SignedReals::With<std::complex<float>, std::complex<double>>;
using Numbers = Reals::With<std::complex<float>, std::complex<double>>;

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_COMPLEX_TYPES_H_

// What the oldest supported systems offer: glibc 2.28 and the libstdc++ of GCC 7, as the policy
// manylinux_2_28 has it.

#ifndef OPFORGE_TOOLCHAIN_PORTABLE_OLD_SYSTEMS_H_
#define OPFORGE_TOOLCHAIN_PORTABLE_OLD_SYSTEMS_H_

#include <string_view>

namespace opforge::toolchain {

// Returns whether old systems lack a symbol version such as "GLIBC_2.34". A version of any library
// but glibc, libstdc++ and libgcc is never too new.
bool IsTooNew(std::string_view version);

// Returns whether the version is one of libstdc++'s.
bool IsOfCxxLibrary(std::string_view version);

// Some functions of glibc got a new version although their interface stayed the same, most of them
// when they moved into libc.so.6. Returns the library that has such a function on old systems, and
// nothing for any other name.
std::string_view OldHomeOf(std::string_view function);

// Returns whether old_glibc.c defines the symbol.
bool HasStandIn(std::string_view symbol);

}  // namespace opforge::toolchain

#endif  // OPFORGE_TOOLCHAIN_PORTABLE_OLD_SYSTEMS_H_

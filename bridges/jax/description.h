// How an XLA custom call says which op it runs. A description holds no address, so a program that
// JAX has exported works in any process that has loaded the op.
//
// It is an array of 64-bit words, which opforge/jax/_handler.py writes:
//
//   description = a hash of the rest, text op, list(int) argument sizes, list(int) input types,
//                 list(int) output types, list(attr)
//   attr        = text name, int kind, int is_list, list(element)
//   list(x)     = int count, x...
//   text        = int length, bytes padded to whole words
//   shape       = list(int), with the count -1 for an unknown rank
//   tensor      = int type, shape, and one text with the elements, or one for each string
//
// A float is a double. Bools and types are ints.

#ifndef OPFORGE_BRIDGES_JAX_DESCRIPTION_H_
#define OPFORGE_BRIDGES_JAX_DESCRIPTION_H_

#include <cstdint>
#include <string>

#include "bridges/common/kernel.h"

namespace opforge::bridges::jax {

struct Description {
  std::string op;
  KernelRequest use;
};

// Parses a description, and throws if the words are malformed.
Description ReadDescription(Span<int64_t> words);

}  // namespace opforge::bridges::jax

#endif  // OPFORGE_BRIDGES_JAX_DESCRIPTION_H_

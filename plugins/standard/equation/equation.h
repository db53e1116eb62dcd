// Equation: the attr of Einsum, as its kernel, its shape function and its gradient read it.

#ifndef OPFORGE_PLUGINS_STANDARD_EQUATION_EQUATION_H_
#define OPFORGE_PLUGINS_STANDARD_EQUATION_EQUATION_H_

#include <string>
#include <vector>

#include "opforge/op.h"

namespace opforge::standard {

// A term has one character for each label, and kEllipsis for "...".
struct Equation {
  static constexpr char kEllipsis = '.';

  // Reads the node's attr, and checks it against the number of inputs.
  Status Read(const NodeInfo& node);

  // Returns the text that Read takes.
  std::string Text() const;

  std::vector<std::string> inputs;
  std::string output;
};

}  // namespace opforge::standard

#endif  // OPFORGE_PLUGINS_STANDARD_EQUATION_EQUATION_H_

// A plugin with symbols that the dynamic linker would share with other binaries. Its op's summary
// says whose definitions it got.

#include "opforge/op.h"

// A GNU unique symbol.
inline int& Loads() {
  static int loads = 0;
  return loads;
}

namespace opforge {
// The test program exports one of this name too.
const char* Owner() { return "plugin"; }
}  // namespace opforge

REGISTER_OP("Exposed").Doc(opforge::StrCat("version 0000, load ", ++Loads(), ", owner ",
                                           opforge::Owner()));

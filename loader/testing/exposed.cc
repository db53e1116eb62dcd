// A plugin with symbols that the dynamic linker would share with other binaries. Its op's summary
// says whose definitions it got.

#include <stdexcept>

#include "opforge/op.h"

// A GNU unique symbol.
inline int& Loads() {
  static int loads = 0;
  return loads;
}

// The test program also exports CodeOwner and data_owner.
const char* CodeOwner() { return "plugin"; }
namespace opforge {
inline const char* data_owner = "plugin";
}  // namespace opforge

// Tests make it throw by changing the text.
const char* volatile mood = "is calm";
const bool kIsCalm = mood[3] == 'c' ? true : throw std::runtime_error(mood);

REGISTER_OP("Exposed").Doc(opforge::StrCat("version 0000, load ", ++Loads(), ", code of ",
                                           CodeOwner(), ", data of ", opforge::data_owner));

// The changes between two declarations of one op.

#ifndef OPFORGE_CHECKER_DIFF_OP_H_
#define OPFORGE_CHECKER_DIFF_OP_H_

#include <vector>

#include "checker/diff.h"

namespace opforge::check {

// A saved node lists its inputs and is read by its outputs' positions, and names its attrs.
void DiffOp(const OF_OpInfo& old_op, const OF_OpInfo& new_op, std::vector<Change>* changes);

// Null if there is none.
const OF_AttrInfo* FindAttr(const OF_OpInfo& op, OF_String name);

}  // namespace opforge::check

#endif  // OPFORGE_CHECKER_DIFF_OP_H_

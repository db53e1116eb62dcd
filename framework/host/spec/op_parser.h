// From an op's declaration, as a plugin makes it, to its OpDef.

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_OP_PARSER_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_OP_PARSER_H_

#include "framework/host/spec/op_def.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// Where a statement, or one of its clauses, was written.
SourceLocation SourceOf(const OF_Statement& statement, const OF_Clause& clause = {});

// The failure for a clause that `statement`, which declares `what`, cannot have.
Status UnknownClause(const OF_Statement& statement, const OF_Clause& clause, std::string_view what);

// The pointers in `decl` must be valid, but its strings may hold anything. A failure gives the
// source file and line, and shows the spec with a caret under the fault.
Status ParseOp(const OF_OpDecl& decl, OpDef* op);

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_OP_PARSER_H_

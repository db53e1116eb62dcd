// Declarations for tests, as a plugin would make them.

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_TESTING_STATEMENTS_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_TESTING_STATEMENTS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "opforge/base/span.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

// The results of these functions point into their arguments.

inline OF_Clause Clause(int32_t kind, std::string_view text = {}, int64_t number = 0) {
  return {kind, 0, detail::ToAbi(text), number};
}
inline OF_Clause Attr(std::string_view spec) { return Clause(OF_CLAUSE_ATTR, spec); }
inline OF_Clause Input(std::string_view spec) { return Clause(OF_CLAUSE_INPUT, spec); }
inline OF_Clause Output(std::string_view spec) { return Clause(OF_CLAUSE_OUTPUT, spec); }

// A declaration on `line` of "ops.cc".
template <typename Decl>
Decl Declaration(std::string_view op, const std::vector<OF_Clause>& clauses, int line = 10) {
  Decl decl = {};
  decl.struct_size = sizeof(decl);
  decl.statement = {detail::ToAbi(op), OF_LITERAL("ops.cc"), line,
                    static_cast<int32_t>(clauses.size()), clauses.data()};
  return decl;
}

inline OF_Status* ComputeNothing(void* /*kernel*/, OF_Frame* /*frame*/) { return nullptr; }

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_TESTING_STATEMENTS_H_

#include "runtime/nn/settings.h"

#include <utility>

#include "framework/host/spec/op_parser.h"
#include "runtime/graph/node_writer.h"

namespace opforge::runtime::nn {

// The kind stands in as an op that has attrs and nothing else.
Settings::Settings(std::string_view kind, Span<const char*> specs, AttrList given) {
  std::vector<OF_Clause> clauses;
  for (const char* spec : specs) clauses.push_back({OF_CLAUSE_ATTR, 0, detail::ToAbi(spec), 0});
  OF_OpDecl decl = {};
  decl.struct_size = sizeof(decl);
  decl.statement = {detail::ToAbi(kind), OF_LITERAL("nn"), 0, static_cast<int32_t>(clauses.size()),
                    clauses.data()};
  const auto library = std::make_shared<host::Library>();
  ThrowIfError(host::ParseOp(decl, &library->ops.emplace_back()));
  const auto op = std::make_shared<host::Op>();
  op->definition = {library->ops.data(), library};
  ThrowIfError(host::BoundOp::Bind(op, "", {{}, {}, std::move(given)}, &bound_));
}

}  // namespace opforge::runtime::nn

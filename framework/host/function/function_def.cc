#include "framework/host/function/function_def.h"

#include "framework/host/registry/kernel_def.h"
#include "framework/host/spec/op_parser.h"
#include "opforge/base/errors.h"

namespace opforge::host {
namespace {

// This limit is far above any real function's count, and low enough to catch a count that was never
// initialised.
constexpr int64_t kMostItems = 4096;

bool IsSound(const void* items, int64_t count) {
  return count >= 0 && count <= kMostItems && (items != nullptr || count == 0);
}

}  // namespace

const OF_FunctionBody* FunctionDef::FindBody(Derivative derivative, DataType dtype) const {
  for (const OF_FunctionBody& body : bodies) {
    if (body.run != nullptr && body.dtype == dtype && body.order == derivative.order &&
        (body.is_reverse != 0) == derivative.is_reverse) {
      return &body;
    }
  }
  return nullptr;
}

Status ParseFunction(const OF_FunctionDecl& decl, FunctionDef* function) {
  if (!IsSound(decl.parameters, decl.num_parameters) || !IsSound(decl.bodies, decl.num_bodies) ||
      !IsSound(decl.name.data, static_cast<int64_t>(decl.name.size))) {
    return errors::InvalidArgument(SourceOf(decl.statement), ": the name, the parameters and the ",
                                   "bodies of a function must each be an array of at most ",
                                   kMostItems, " items.");
  }
  function->name = detail::View(decl.name);
  function->parameters.assign(decl.parameters, decl.parameters + decl.num_parameters);
  function->bodies.assign(decl.bodies, decl.bodies + decl.num_bodies);
  return ParseKernelStatement(decl.statement, &function->kernel);
}

}  // namespace opforge::host

#include "framework/compat/torch/ops/declare.h"

#include <algorithm>
#include <cctype>
#include <mutex>
#include <set>

#include "framework/compat/torch/ops/kernels.h"
#include "framework/compat/torch/ops/spec.h"
#include "framework/reserved_ops.h"

namespace opforge::aten {
namespace {

// Returns "SoftRank" for "soft_rank". An underscore before a digit is kept, so that converting the
// op's name back to snake case gives "nms_3d" again.
std::string OpName(const std::string& name) {
  std::string op;
  bool starts_word = true;
  for (const unsigned char c : name) {
    if (std::isdigit(c) != 0 && starts_word) op += op.empty() ? "Op" : "_";
    if (std::isalnum(c) != 0) op += static_cast<char>(starts_word ? std::toupper(c) : c);
    starts_word = std::isalnum(c) == 0;
  }
  return op.empty() || IsReservedOp(op) ? op + "Function" : op;
}

template <typename Decl>
const Decl* FindDeclared(const Decl* next, const std::string& op) {
  while (next != nullptr && detail::View(next->statement.op) != op) next = next->next;
  return next;
}

// Returns null if no spec can state the function's types.
const OF_OpDecl* DeclareImpliedOp(const Function& function) {
  std::vector<Clause> clauses;
  if (!ImpliedSpec(function, &clauses)) return nullptr;
  OpDefBuilder builder(function.op, function.place.file, function.place.line);
  for (const auto& [kind, text] : clauses) {
    kind == OF_CLAUSE_ATTR    ? builder.Attr(text, 0)
    : kind == OF_CLAUSE_INPUT ? builder.Input(text, 0)
                              : builder.Output(text, 0);
  }
  builder.Doc(at::str(function.doc.empty() ? "" : function.doc + "\n\n", "The C++ function ",
                      function.Schema(), "."));
  static_cast<void>(static_cast<bool>(builder));
  return FindDeclared(detail::manifest.ops, function.op);
}

// Returns whether the op can get its gradient from the source's autograd. If the function mutates
// an input or fills an output parameter, the author must register the gradient.
bool MayHaveAutograd(const Function& function) {
  const auto is_read = [](const Source& source) { return source.kind == Source::kInput; };
  const auto is_written = [](const Source& source) {
    return source.is_mutable || source.kind == Source::kOutput;
  };
  const std::vector<Source>& sources = function.sources;
  return std::any_of(sources.begin(), sources.end(), is_read) &&
         std::none_of(sources.begin(), sources.end(), is_written) &&
         std::any_of(function.results.begin(), function.results.end(),
                     std::mem_fn(&Parameter::holds_tensors));
}

void Declare() {
  std::deque<Function>& functions = Extension::Get().functions;
  std::set<std::string> taken;
  for (Function& function : functions) {
    function.op = OpName(function.name);
    for (int number = 2; !taken.insert(function.op).second; ++number)
      function.op = at::str(OpName(function.name), "V", number);
  }
  for (Function& function : functions) {
    if (!function.obstacle.empty() || function.kernels.empty()) continue;
    const OF_OpDecl* op = FindDeclared(detail::manifest.ops, function.op);
    function.is_specified = op != nullptr;
    if (op == nullptr) op = DeclareImpliedOp(function);
    function.has_op = op != nullptr;
    if (op == nullptr) continue;

    MatchSpec(op->statement, &function);
    DeclareKernels(function);
    if (op->infer_shapes == nullptr && function.shaped_outputs.empty() &&
        function.Find({at::DispatchKey::Meta}) != nullptr) {
      const_cast<OF_OpDecl*>(op)->infer_shapes = &InferShapesWithMeta;
      const_cast<OF_OpDecl*>(op)->user = &function;
    }
    function.has_registered_gradient =
        FindDeclared(detail::manifest.gradients, function.op) != nullptr;
    if (!function.has_registered_gradient && MayHaveAutograd(function))
      DeclareGradient(function, op->statement);
  }
  if (!functions.empty() || !Extension::Get().classes.empty()) DeclarePythonOp();
}

}  // namespace

void DeclareOps() noexcept {
  static std::once_flag once;
  std::call_once(once, [] {
    try {
      Declare();
    } catch (const at::Error& error) {
      detail::manifest.failure = Status(error::INVALID_ARGUMENT, error.what()).Release();
    } catch (...) {
      detail::manifest.failure = detail::CurrentException();
    }
  });
}

}  // namespace opforge::aten

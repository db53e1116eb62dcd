// REGISTER_OP: declares an op's interface.
//
//   REGISTER_OP("Scale")
//       .Attr("T: {float, double}")
//       .Attr("factor: float = 2")
//       .Input("x: T[...]")
//       .Output("y: T[...]")
//       .Doc("Multiplies each element by a factor.");
//
// The host parses the specs, so a bad one is an error when the plugin is loaded.

#ifndef OPFORGE_SDK_REGISTER_OP_H_
#define OPFORGE_SDK_REGISTER_OP_H_

#include <new>
#include <string_view>
#include <utility>

#include "opforge/base/exception.h"
#include "opforge/sdk/declaration.h"
#include "opforge/sdk/inference_context.h"

namespace opforge {

// Describes an op to the host. Leave out each `line` argument: the compiler fills it in, for error
// messages.
class OpDefBuilder {
 public:
  // Starts the declaration of an op. REGISTER_OP calls it with the source file and line.
  OPFORGE_HIDDEN OPFORGE_COLD OpDefBuilder(std::string_view name, const char* file, int line) {
    decl_.statement = {detail::KeepText(detail::ToAbi(name)), detail::ToAbi(file), line, 0,
                       nullptr};
  }

  // Adds the next input argument, as in "points: T[B, N, 3]". docs/specs.md has the language.
  OPFORGE_HIDDEN OpDefBuilder& Input(std::string_view spec, int line = __builtin_LINE()) {
    return Add(OF_CLAUSE_INPUT, line, spec);
  }
  // Adds the next output argument, whose spec is written as an input's is.
  OPFORGE_HIDDEN OpDefBuilder& Output(std::string_view spec, int line = __builtin_LINE()) {
    return Add(OF_CLAUSE_OUTPUT, line, spec);
  }
  // Adds an attr, with any constraint and default, as in "k: int >= 1 = 3".
  OPFORGE_HIDDEN OpDefBuilder& Attr(std::string_view spec, int line = __builtin_LINE()) {
    return Add(OF_CLAUSE_ATTR, line, spec);
  }

  // Documents the op: a summary line, a description, and then "name: text" for arguments and attrs.
  OPFORGE_HIDDEN OpDefBuilder& Doc(std::string_view text) { return Add(OF_CLAUSE_DOC, 0, text); }

  // Says that the outputs depend on more than the inputs, or that the op has an effect.
  OPFORGE_HIDDEN OpDefBuilder& SetIsStateful() { return Add(OF_CLAUSE_STATEFUL, 0, {}); }

  // Says that the kernel draws random numbers from context->random_seed(), and from nothing else.
  // The framework that calls the op then supplies the seed, and the op's gradient gets the same
  // seed.
  OPFORGE_HIDDEN OpDefBuilder& SetIsRandom() { return Add(OF_CLAUSE_RANDOM, 0, {}); }

  // Says that each element of the spec's `...` is computed independently, and that any output with
  // no `...` is a sum over the elements. A framework may then batch several calls along `...`, or
  // split a call.
  OPFORGE_HIDDEN OpDefBuilder& SetIsBatchable() { return Add(OF_CLAUSE_BATCHABLE, 0, {}); }

  // Marks the op as deprecated. It still works, and its wrappers and docs carry the explanation.
  OPFORGE_HIDDEN OpDefBuilder& Deprecated(int version, std::string_view explanation) {
    return Add(OF_CLAUSE_DEPRECATED, 0, explanation, version);
  }

  // SetIsCommutative, SetIsAggregate, SetAllowsUninitializedInput and SetDoNotOptimize are hints
  // for TensorFlow's graph optimisers, and do nothing here.
  OpDefBuilder& SetIsCommutative() { return *this; }
  OpDefBuilder& SetIsAggregate() { return *this; }
  OpDefBuilder& SetAllowsUninitializedInput() { return *this; }
  OpDefBuilder& SetDoNotOptimize() { return *this; }

  // Sets the shape function, a `Status(InferenceContext*)`, which runs when a node is added to a
  // graph. An op whose spec has dimensions needs no shape function.
  template <typename Function>
  OPFORGE_HIDDEN OpDefBuilder& SetShapeFn(Function function) {
    void* kept = detail::Keep(nullptr, sizeof(Function));
    if (kept != nullptr) decl_.user = new (kept) Function(std::move(function));
    decl_.infer_shapes = &InferShapes<Function>;
    return *this;
  }

  // Ends the declaration. REGISTER_OP calls it.
  OPFORGE_HIDDEN operator bool() const { return detail::Declare(detail::manifest.ops, decl_); }

 private:
  OPFORGE_HIDDEN OpDefBuilder& Add(int32_t kind, int line, std::string_view text,
                                   int64_t number = 0) {
    detail::AddClause(&decl_.statement, kind, line, detail::ToAbi(text), number);
    return *this;
  }

  template <typename Function>
  OPFORGE_HIDDEN OPFORGE_COLD static OF_Status* InferShapes(void* function, OF_ShapeFrame* frame) {
    return detail::Guard([&] {
      InferenceContext context(frame);
      return detail::CallWith(*static_cast<Function*>(function), &context, 0);
    });
  }

  OF_OpDecl decl_ = {};
};

}  // namespace opforge

// Declares the op with this name, at namespace scope. Calls of OpDefBuilder's methods follow it.
#define REGISTER_OP(name) OPFORGE_AT_LOAD ::opforge::OpDefBuilder(name, __FILE__, __LINE__)

#endif  // OPFORGE_SDK_REGISTER_OP_H_

// REGISTER_OP_GRADIENT: says how to differentiate an op, in every language and framework that loads
// the plugin.
//
//   REGISTER_OP_GRADIENT("Cube", [](GradientContext* c) {
//     return 3 * c->input(0) * c->input(0) * c->grad();
//   });
//   REGISTER_OP_GRADIENT("Swish", GradientOp("SwishGrad"));
//   REGISTER_OP_NO_GRADIENT("Round");

#ifndef OPFORGE_SDK_REGISTER_GRADIENT_H_
#define OPFORGE_SDK_REGISTER_GRADIENT_H_

#include <new>
#include <string_view>
#include <utility>
#include <vector>

#include "opforge/base/errors.h"
#include "opforge/base/exception.h"
#include "opforge/sdk/declaration.h"
#include "opforge/sdk/gradient_context.h"

namespace opforge {

// What a gradient function returns: for each input tensor, its gradient, or {} for none. It may
// also return the Values of an op, or one Value if there is one input.
using Gradients = std::vector<Value>;

namespace detail {

// This class is a template only so that a plugin which does not use it does not compile it.
template <typename List, typename Argument = EmittedArgument>
class CompanionGradient {
 public:
  CompanionGradient(const char* op, const char* inputs, const char* outputs)
      : op_(op), inputs_(inputs), outputs_(outputs) {}

  List operator()(GradientContext* c) const {
    const std::vector<List> lists = inputs_ == nullptr ? UsualArguments(*c) : NamedArguments(*c);
    const std::vector<Argument> arguments(lists.begin(), lists.end());
    const Values results = c->CompanionOp(op_, arguments);
    if (outputs_ == nullptr && results.size() == c->num_inputs()) {
      return List(results.begin(), results.end());
    }

    List gradients(c->num_inputs());
    int used = 0;
    const auto take = [&](int input) {
      if (used < results.size()) gradients[input] = results[used];
      ++used;
    };
    if (outputs_ == nullptr) {
      for (int i = 0; i < c->num_inputs(); ++i) {
        if (DataTypeIsDifferentiable(c->declared_type(i))) take(i);
      }
    } else {
      ForEachName(outputs_, [&](std::string_view name) {
        int begin = 0, end = 0;
        ThrowIfFailed(c->InputRange(name, &begin, &end).Release());
        while (begin < end) take(begin++);
      });
    }
    if (used == results.size()) return gradients;
    Throw(Failure(OF_INVALID_ARGUMENT,
                  "%s has %d output(s), but %d input(s) need a gradient. In GradientOp's third "
                  "argument, name the inputs whose gradients it returns",
                  op_, results.size(), used));
  }

 private:
  template <typename Visit>
  static void ForEachName(std::string_view names, Visit visit) {
    for (size_t end = 0, begin = 0; (begin = names.find_first_not_of(", ", end)) != names.npos;) {
      end = names.find_first_of(", ", begin);
      visit(names.substr(begin, end - begin));
    }
  }

  static std::vector<List> UsualArguments(const GradientContext& c) {
    std::vector<List> lists;
    for (Value input : c.inputs()) lists.push_back({input});
    for (int i = 0; i < c.num_outputs(); ++i) {
      if (DataTypeIsDifferentiable(c.output_type(i))) lists.push_back({c.grad(i)});
    }
    return lists;
  }

  std::vector<List> NamedArguments(const GradientContext& c) const {
    std::vector<List> lists;
    ForEachName(inputs_, [&](std::string_view name) {
      const bool is_grad = name.substr(0, 5) == "grad(" && name.back() == ')';
      if (is_grad) name = name.substr(5, name.size() - 6);
      int begin = 0, end = 0;
      const bool is_input = !is_grad && c.InputRange(name, &begin, &end).ok();
      if (!is_input && !c.OutputRange(name, &begin, &end).ok()) {
        Throw(Failure(OF_INVALID_ARGUMENT, "GradientOp names '%.*s', but the op has no such %s",
                      static_cast<int>(name.size()), name.data(),
                      is_grad ? "output" : "input or output"));
      }
      List& list = lists.emplace_back();
      for (int i = begin; i < end; ++i) {
        list.push_back(is_grad ? c.grad(i) : is_input ? c.input(i) : c.output(i));
      }
    });
    return lists;
  }

  const char* op_;
  const char* inputs_;
  const char* outputs_;
};

template <typename Function>
OPFORGE_HIDDEN OPFORGE_COLD OF_Status* Differentiate(void* function, OF_GradientFrame* frame) {
  return Guard([&] {
    GradientContext context(frame);
    const auto gradients = (*static_cast<Function*>(function))(&context);
    return Status::Adopt(frame->node->host->return_gradients(frame, EmittedArgument(gradients)));
  });
}

OPFORGE_HIDDEN OPFORGE_COLD inline bool DeclareGradient(std::string_view op, const char* file,
                                                        int line, OF_GradientDecl decl = {}) {
  decl.statement = {KeepText(ToAbi(op)), ToAbi(file), line, 0, nullptr};
  return Declare(manifest.gradients, decl);
}

template <typename Function>
OPFORGE_HIDDEN bool DeclareGradient(std::string_view op, const char* file, int line,
                                    Function function) {
  OF_GradientDecl decl = {};
  void* kept = Keep(nullptr, sizeof(Function));
  if (kept != nullptr) decl.user = new (kept) Function(std::move(function));
  decl.differentiate = &Differentiate<Function>;
  return DeclareGradient(op, file, line, decl);
}

}  // namespace detail

// Returns a gradient function that calls a companion op to compute the gradients. The companion
// gets each of the node's attrs that it also declares.
//
// `inputs` lists the companion's inputs, as in "points, idx, grad(out)". It may name the op's
// inputs, its outputs, and the outputs' gradients. By default the companion takes every input, and
// then the gradient of each floating-point output.
//
// `outputs` lists the inputs whose gradients the companion returns. By default the companion
// returns a gradient for every input, or for every floating-point input. The strings must have
// static storage.
template <typename List = Gradients>
detail::CompanionGradient<List> GradientOp(const char* op, const char* inputs = nullptr,
                                           const char* outputs = nullptr) {
  return {op, inputs, outputs};
}

}  // namespace opforge

// Registers an op's gradient function, whose signature is `Gradients(GradientContext*)`.
#define REGISTER_OP_GRADIENT(op, ...) \
  OPFORGE_AT_LOAD ::opforge::detail::DeclareGradient(op, __FILE__, __LINE__, __VA_ARGS__)

// Says that no gradient flows through the op. If an op has neither this declaration nor a gradient
// function, asking for its gradient is an error.
#define REGISTER_OP_NO_GRADIENT(op) \
  OPFORGE_AT_LOAD ::opforge::detail::DeclareGradient(op, __FILE__, __LINE__)

#endif  // OPFORGE_SDK_REGISTER_GRADIENT_H_

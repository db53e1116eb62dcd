// TORCH_LIBRARY, RegisterOperators and the Dispatcher: operators that are known by a schema.

#ifndef OPFORGE_COMPAT_TORCH_LIBRARY_H_
#define OPFORGE_COMPAT_TORCH_LIBRARY_H_

#include <string>
#include <vector>

#include "opforge/compat/torch/boxing.h"

namespace at {

enum class DispatchKey : uint8_t {
  CPU,
  CUDA,
  Meta,
  CompositeExplicitAutograd,
  CompositeImplicitAutograd,
  Autograd,
  AutogradCPU,
  AutogradCUDA,
  AutocastCPU,
  AutocastCUDA,
  Autocast = AutocastCUDA,
  BackendSelect = CompositeExplicitAutograd,
  CompositeExplicitAutogradNonFunctional = CompositeExplicitAutograd,
  CatchAll = CompositeImplicitAutograd,
  // A kernel that is registered for any of the keys below is never called.
  Undefined = AutocastCUDA + 1,
  ADInplaceOrView,
  AutocastMPS,
  AutocastXPU,
  AutogradMPS,
  AutogradPrivateUse1,
  AutogradXLA,
  AutogradXPU,
  Batched,
  FuncTorchBatched,
  Functionalize,
  HIP,
  MPS,
  PrivateUse1,
  QuantizedCPU,
  QuantizedCUDA,
  SparseCPU,
  SparseCUDA,
  XLA,
  XPU
};

enum class Tag {
  pt2_compliant_tag,
  needs_fixed_stride_order,
  needs_exact_strides,
  needs_contiguous_strides,
  flexible_layout,
  nondeterministic_seeded,
  data_dependent_output,
  dynamic_output_shape,
  cudagraph_unsafe
};

namespace impl {
using ExcludeDispatchKeyGuard = IdleGuard;
}

}  // namespace at

namespace opforge::aten {

// The source location of a binding, for error messages.
struct Place {
  const char* file;
  int line;
};

// Runs `bind` when the host asks for the plugin's manifest, after all static constructors.
bool BindLater(void (*bind)()) noexcept;

// Both functions take a qualified name, as in "my_ops::add.out". `schema` may be only a name, in
// which case the signature comes from a kernel's C++ types.
void DefineOperator(const std::string& schema, Place place);
void ImplementOperator(const std::string& name, at::DispatchKey key, Boxed kernel, Place place);
// Throws unless the plugin defines the operator.
void CheckOperator(const std::string& name);
IValue CallOperator(const std::string& name, const std::vector<IValue>& arguments);
// Records that the class is not bound, so that using it from Python gives an error with the reason.
void SkipClass(const std::string& name);

// Stands for torch::class_ and py::class_, and ignores all that is bound to it.
struct SkippedClass {
#define OPFORGE_IGNORE(method)                   \
  template <typename... Args>                    \
  SkippedClass& method(const char*, Args&&...) { \
    return *this;                                \
  }
  OPFORGE_IGNORE(def)
  OPFORGE_IGNORE(def_property)
  OPFORGE_IGNORE(def_property_readonly)
  OPFORGE_IGNORE(def_readonly)
  OPFORGE_IGNORE(def_readwrite)
  OPFORGE_IGNORE(def_static)
#undef OPFORGE_IGNORE
  struct Member {};
  template <typename... Args>
  SkippedClass& def(Member, Args&&...) {
    return *this;
  }
  template <typename... Args>
  SkippedClass& def_pickle(Args&&...) {
    return *this;
  }
};

}  // namespace opforge::aten

namespace torch {

template <typename... Parameters, typename... Factory>
opforge::aten::SkippedClass::Member init(Factory... /*factory*/) {
  return {};
}

template <typename T>
struct class_ : opforge::aten::SkippedClass {
  class_(const std::string& /*space*/, const std::string& name) { opforge::aten::SkipClass(name); }
};

// A kernel, and the dispatch key that it is registered for.
struct CppFunction {
  template <typename Function>
  CppFunction(Function function) : boxed(opforge::aten::Box(std::move(function))) {}
  CppFunction() = default;
  static CppFunction makeFallthrough() { return {}; }

  opforge::aten::Boxed boxed;
  optional<DispatchKey> key;
};

inline CppFunction dispatch(DispatchKey key, CppFunction function) {
  return function.key = key, function;
}
CppFunction dispatch(DeviceType device, CppFunction function);
inline const char* schema(const char* text) { return text; }

class Library {
 public:
  Library(std::string space, DispatchKey key, opforge::aten::Place place)
      : space_(std::move(space)), key_(key), place_(place) {}

  Library& def(const std::string& schema, std::initializer_list<Tag> tags = {});
  Library& def(const std::string& schema, const CppFunction& kernel,
               std::initializer_list<Tag> tags = {});
  Library& impl(const std::string& name, const CppFunction& kernel);
  template <typename Key>
  Library& impl(const std::string& name, Key key, CppFunction kernel) {
    return impl(name, dispatch(key, std::move(kernel)));
  }
  Library& fallback(const CppFunction& /*kernel*/) { return *this; }
  Library& set_python_module(const char* /*module*/, const char* /*context*/ = "") { return *this; }
  Library& impl_abstract_pystub(const char* /*module*/, const char* /*context*/ = "") {
    return *this;
  }
  template <typename T>
  torch::class_<T> class_(const std::string& name) {
    return {space_, name};
  }

 private:
  std::string Qualified(const std::string& name) const;

  std::string space_;
  DispatchKey key_;
  opforge::aten::Place place_;
};

}  // namespace torch

namespace at {

class RegisterOperators {
 public:
  RegisterOperators() = default;
  RegisterOperators(const std::string& schema, const torch::CppFunction& kernel,
                    opforge::aten::Place place = {__builtin_FILE(), __builtin_LINE()}) {
    op(schema, kernel, place);
  }

  RegisterOperators& op(const std::string& schema, const torch::CppFunction& kernel,
                        opforge::aten::Place place = {__builtin_FILE(), __builtin_LINE()}) {
    torch::Library("", DispatchKey::CatchAll, place).def(schema, kernel);
    return *this;
  }

  ~RegisterOperators() {}  // With a destructor, a variable of this type does not count as unused.
};

template <typename Signature>
struct TypedOperatorHandle;

template <typename Result, typename... Parameters>
struct TypedOperatorHandle<Result(Parameters...)> {
  std::decay_t<Result> call(Parameters... arguments) const {
    [[maybe_unused]] const IValue result =
        opforge::aten::CallOperator(name, std::vector<IValue>({IValue(arguments)...}));
    if constexpr (!std::is_void_v<Result>) return result.to<std::decay_t<Result>>();
  }

  std::string name;
};

struct OperatorHandle {
  template <typename Signature>
  TypedOperatorHandle<Signature> typed() const {
    return {name};
  }

  std::string name;
};

// This dispatcher finds only the operators that the plugin itself defines.
struct Dispatcher {
  static Dispatcher singleton() { return {}; }
  OperatorHandle findSchemaOrThrow(const char* name, const char* overload) const {
    const std::string whole = str(name, *overload == 0 ? "" : ".", overload);
    opforge::aten::CheckOperator(whole);
    return {whole};
  }
};

}  // namespace at

namespace torch::jit {
using at::CustomClassHolder;
using at::IValue;
using at::RegisterOperators;
}  // namespace torch::jit

#define OPFORGE_TORCH_LIBRARY(space, key, library, bind)                                        \
  static void bind(::torch::Library&);                                                          \
  [[maybe_unused]] static const bool C10_CONCATENATE(bind,                                      \
                                                     _later) = ::opforge::aten::BindLater([] {  \
    ::torch::Library bound(C10_STRINGIZE(space), ::at::DispatchKey::key, {__FILE__, __LINE__}); \
    bind(bound);                                                                                \
  });                                                                                           \
  static void bind([[maybe_unused]] ::torch::Library& library)

#define TORCH_LIBRARY_IMPL(space, key, library) \
  OPFORGE_TORCH_LIBRARY(space, key, library, C10_ANONYMOUS_VARIABLE(opforge_bind_))
#define TORCH_LIBRARY(space, library) TORCH_LIBRARY_IMPL(space, CatchAll, library)
#define TORCH_LIBRARY_FRAGMENT TORCH_LIBRARY
#define TORCH_FN(...) (__VA_ARGS__)
#define TORCH_SELECTIVE_NAME(name) name
#define TORCH_SELECTIVE_SCHEMA(schema) schema

#endif  // OPFORGE_COMPAT_TORCH_LIBRARY_H_

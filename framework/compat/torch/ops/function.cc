#include "framework/compat/torch/ops/function.h"

#include <algorithm>
#include <utility>

#include "framework/compat/torch/ops/declare.h"
#include "framework/compat/torch/ops/schema.h"

namespace opforge::aten {
namespace {

using Key = at::DispatchKey;

// Static constructors add registrations in any order and must not throw, so the registrations are
// checked only later, by Complete().
struct Registrations {
  struct Kernel {
    std::string name;
    Key key;
    Boxed boxed;
    Place place;
  };

  std::vector<void (*)()> binders;
  std::vector<std::pair<std::string, Place>> schemas;
  std::vector<Kernel> kernels;
};

Registrations& Pending() {
  static auto* const pending = new Registrations;
  return *pending;
}

Extension& Bound() {
  static auto* const extension = new Extension;
  return *extension;
}

Function* FindOperator(std::string_view name) {
  const size_t colons = name.find("::");
  for (Function& function : Bound().functions) {
    if (colons != name.npos && function.space == name.substr(0, colons) &&
        function.name == name.substr(colons + 2))
      return &function;
  }
  return nullptr;
}

template <typename Step>
void Blaming(Place place, const std::string& what, Step step) {
  try {
    step();
  } catch (const at::Error& error) {
    AT_ERROR(place.file, ":", place.line, ": ", what, ": ", error.what());
  }
}

void Define(const std::string& schema, Place place) {
  const std::string name = schema.substr(0, schema.find_first_of("( "));
  const size_t colons = name.find("::"), open = schema.find('(');
  TORCH_CHECK(colons != 0 && colons != name.npos,
              "an operator's name needs a namespace, as in my_ops::name");
  TORCH_CHECK(FindOperator(name) == nullptr, "the operator is defined twice");
  Function& function = Bound().functions.emplace_back();
  function.space = name.substr(0, colons), function.name = name.substr(colons + 2),
  function.place = place;
  if (open != schema.npos) ReadSchema(schema.substr(open), &function);
}

void Implement(const Registrations::Kernel& kernel) {
  Function* const function = FindOperator(kernel.name);
  TORCH_CHECK(function != nullptr,
              "it has a kernel, but no source of the plugin defines it. Add the file with its "
              "m.def to the build");
  if (!function->has_signature) ReadSignature(kernel.boxed, function);
  const size_t count = kernel.boxed.parameters.size();
  TORCH_CHECK(kernel.boxed.result == nullptr || count == function->parameters.size(),
              "the kernel has ", count, " parameters, but the schema is ", function->Schema());
  function->kernels[kernel.key] = kernel.boxed;
}

Extension& Complete() {
  for (const auto bind : Pending().binders) bind();
  for (const auto& entry : Pending().schemas)
    Blaming(entry.second, entry.first, [&] { Define(entry.first, entry.second); });
  for (const auto& kernel : Pending().kernels)
    Blaming(kernel.place, kernel.name, [&] { Implement(kernel); });
  for (Function& function : Bound().functions) {
    for (const auto& [key, kernel] : function.kernels) {
      if (kernel.call == nullptr)
        function.obstacle =
            "it takes or returns an object of a C++ class, and OpForge binds only functions on "
            "tensors, numbers, strings and lists of those";
    }
    GuessWrites(&function);
  }
  return Bound();
}

}  // namespace

bool BindLater(void (*bind)()) noexcept {
  return Pending().binders.push_back(bind), kExportsManifest;
}

void DefineOperator(const std::string& schema, Place place) {
  Pending().schemas.emplace_back(schema, place);
}

void ImplementOperator(const std::string& name, at::DispatchKey key, Boxed kernel, Place place) {
  if (key < at::DispatchKey::Undefined && (kernel.result != nullptr || kernel.call != nullptr))
    Pending().kernels.push_back({name, key, std::move(kernel), place});
}

void DefineFunction(const std::string& name, Boxed kernel, Extras extras, Place place) {
  Function& function = Bound().functions.emplace_back();
  function.name = name, function.doc = std::move(extras.doc), function.place = place;
  function.holds_lock = !extras.releases_lock;
  ReadSignature(kernel, &function);
  for (size_t i = 0; i < std::min(extras.arguments.size(), function.parameters.size()); ++i) {
    Parameter& parameter = function.parameters[i];
    parameter.name = extras.arguments[i].name;
    parameter.text = parameter.type + " " + parameter.name;
    parameter.default_value = extras.arguments[i].default_value;
  }
  function.kernels[at::DispatchKey::CatchAll] = std::move(kernel);
}

void DefineConstant(const std::string& name, IValue value) {
  Bound().constants.insert(Bound().constants.end(), {name, std::move(value)});
}

void DefineEnum(const std::string& name, IValue values, bool is_exported) {
  Bound().enums.emplace_back(std::make_tuple(name, std::move(values), is_exported));
}

void SkipClass(const std::string& name) { Bound().classes.emplace_back(name); }

void CheckOperator(const std::string& name) { OperatorNamed(name); }

IValue CallOperator(const std::string& name, const IValues& arguments) {
  return OperatorNamed(name).Call(arguments);
}

const Function& OperatorNamed(const std::string& name) {
  const Function* function = FindOperator(name);
  TORCH_CHECK(function != nullptr, "Could not find schema for ", name,
              ". A plugin can call only the operators that its own sources define");
  return *function;
}

const Boxed* Function::Find(std::initializer_list<at::DispatchKey> keys) const {
  for (const at::DispatchKey key : keys) {
    if (const auto found = kernels.find(key); found != kernels.end()) return &found->second;
  }
  return nullptr;
}

const Boxed* Function::FindAutograd(at::DeviceType device) const {
  return Find({device == at::kCUDA ? Key::AutogradCUDA : Key::AutogradCPU, Key::Autograd});
}

IValue Function::Call(const IValues& arguments, Key first) const {
  TORCH_CHECK(obstacle.empty(), name, " cannot be called: ", obstacle);
  TORCH_CHECK(arguments.size() == parameters.size(), name, " takes ", parameters.size(),
              " arguments, but was given ", arguments.size());
  at::DeviceType device = at::kCPU;
  for (const IValue& argument : arguments) {
    ForEachTensor(argument,
                  [&](In tensor) { device = tensor.is_cpu() ? device : tensor.device().type(); });
  }
  const Key own = device == at::kCUDA ? Key::CUDA : device == at::kMeta ? Key::Meta : Key::CPU;
  const Boxed* kernel = Find({own, Key::CompositeExplicitAutograd, Key::CatchAll});
  const Boxed* const autograd = device == at::kMeta ? nullptr : FindAutograd(device);
  if (autograd != nullptr &&
      (first == Key::Autograd || at::GradMode::is_enabled() || kernel == nullptr))
    kernel = autograd;
  if (first == Key::Autocast)
    kernel = Find({device == at::kCUDA ? Key::AutocastCUDA : Key::AutocastCPU});
  TORCH_CHECK(kernel != nullptr, name, " has no kernel for ", DeviceTypeName(device), " tensors");
  std::optional<InterpreterLock> lock;
  if (holds_lock) lock.emplace(/*holds=*/true);
  return kernel->call(kernel->function, arguments, results.size());
}

Extension& Extension::Get() {
  static Extension& extension = Complete();
  return extension;
}

const Function& Extension::FunctionOf(std::string_view op) const {
  const std::string_view own = op.substr(op.rfind('>') + 1);
  return *std::find_if(functions.begin(), functions.end(),
                       [&](const Function& function) { return function.op == own; });
}

}  // namespace opforge::aten

namespace torch {

CppFunction dispatch(DeviceType device, CppFunction function) {
  return dispatch(device == kCPU    ? DispatchKey::CPU
                  : device == kCUDA ? DispatchKey::CUDA
                                    : DispatchKey::Undefined,
                  std::move(function));
}

std::string Library::Qualified(const std::string& name) const {
  return name.substr(0, name.find('(')).find("::") == name.npos ? space_ + "::" + name : name;
}

Library& Library::def(const std::string& schema, std::initializer_list<Tag> /*tags*/) {
  opforge::aten::DefineOperator(Qualified(schema), place_);
  return *this;
}

Library& Library::def(const std::string& schema, const CppFunction& kernel,
                      std::initializer_list<Tag> /*tags*/) {
  return def(schema).impl(schema.substr(0, schema.find_first_of("( ")), kernel);
}

Library& Library::impl(const std::string& name, const CppFunction& kernel) {
  opforge::aten::ImplementOperator(Qualified(name), kernel.key.value_or(key_), kernel.boxed,
                                   place_);
  return *this;
}

}  // namespace torch

// Function describes one function that an extension binds. Extension holds everything that the
// extension binds.

#ifndef OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_FUNCTION_H_
#define OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_FUNCTION_H_

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/compat/torch/aten/storage.h"
#include "opforge/compat/torch/pybind.h"

namespace opforge::aten {

using IValues = std::vector<IValue>;

// A parameter or a result. A type is spelled as in a schema, without alias marks or list lengths.
struct Parameter {
  bool holds_tensors() const { return type.rfind("Tensor", 0) == 0; }
  // An op's spec may leave out an optional parameter, which then gets its default or None.
  bool is_optional() const { return default_value || type.back() == '?'; }

  std::string name;
  std::string type;
  std::string text;  // The parameter as a schema spells it, with its default.
  std::optional<IValue> default_value;
  bool is_written = false;
  bool is_keyword_only = false;
};

// Says which input, attr or output of the function's op supplies one parameter.
struct Source {
  enum Kind { kInput, kAttr, kOutput, kDefault };
  Kind kind;
  std::string name;
  bool is_mutable = false;
};

struct Function {
  // Returns null if the function has a kernel for none of the keys.
  const Boxed* Find(std::initializer_list<at::DispatchKey> keys) const;
  // Returns the kernel that gives the function's gradient on this device, or null.
  const Boxed* FindAutograd(at::DeviceType device) const;
  // Runs the kernel that PyTorch's dispatcher would choose. A call from Python sets `first` to the
  // key at which dispatch starts: Autocast chooses the autocast kernel, and Autograd chooses the
  // autograd kernel even if no gradient is being recorded.
  IValue Call(const IValues& arguments, at::DispatchKey first = at::DispatchKey::Undefined) const;
  // Returns the schema, without the namespace.
  std::string Schema() const;

  std::string space;  // The namespace in torch.ops. Empty for a function that pybind11 binds.
  std::string name;   // May end in the name of an overload, as in "add.out".
  std::string doc;
  Place place = {};
  bool has_signature = false;
  bool holds_lock = false;  // Whether the function runs under the InterpreterLock.
  std::vector<Parameter> parameters;
  std::vector<Parameter> results;
  std::string results_text;
  std::map<at::DispatchKey, Boxed> kernels;
  std::string obstacle;  // Why the function cannot be called. Empty if it can be called.

  // The fields below are set when the op is declared.
  std::string op;
  bool has_op = false;        // A function whose types no spec can state runs from Python only.
  bool is_specified = false;  // The author has declared the op, in a REGISTER_OP.
  bool has_registered_gradient = false;  // The author has also given the op a gradient.
  std::vector<Source> sources;
  std::vector<std::string> outputs;         // The op's outputs that take the function's results.
  std::vector<std::string> shaped_outputs;  // The outputs whose whole shape the spec gives.
};

struct Extension {
  // The first call runs every callback that was passed to BindLater, and completes each function's
  // signature.
  static Extension& Get();

  // Returns the function behind an op. The op's name may have a prefix.
  const Function& FunctionOf(std::string_view op) const;

  std::deque<Function> functions;
  IValues constants;  // Alternating names and values.
  IValues enums;      // Each is a tuple of a name, a dict, and whether the values are exported.
  IValues classes;    // The names of the classes that were skipped.
};

// Returns the operator with this qualified name. Throws if the plugin does not define it.
const Function& OperatorNamed(const std::string& name);

// Calls visit(tensor) for each defined tensor in a value, and in the lists that it holds.
template <typename Visit>
void ForEachTensor(const IValue& value, const Visit& visit) {
  if (value.isTensor() && value.toTensor().defined()) visit(value.toTensor());
  if (value.kind() < IValue::kList) return;
  for (const IValue& item : value.toList()) ForEachTensor(item, visit);
}

}  // namespace opforge::aten

#endif  // OPFORGE_FRAMEWORK_COMPAT_TORCH_OPS_FUNCTION_H_

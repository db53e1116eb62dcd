// PYBIND11_MODULE, and as much of pybind11 as binding functions takes. No Python is involved.

#ifndef OPFORGE_COMPAT_TORCH_PYBIND_H_
#define OPFORGE_COMPAT_TORCH_PYBIND_H_

#include <stdexcept>
#include <string>
#include <vector>

#include "opforge/compat/torch/library.h"

namespace opforge::aten {

// The options that are passed to `def` after the function.
struct Extras {
  struct Argument {
    std::string name;
    std::optional<IValue> default_value;
  };

  std::vector<Argument> arguments;
  std::string doc;
  bool releases_lock = false;
};

// Stands in for Python's GIL, so that two bound functions run at the same time only if they release
// it. Each object holds or releases the lock until the object is destroyed.
class InterpreterLock {
 public:
  explicit InterpreterLock(bool holds);
  InterpreterLock(const InterpreterLock&) = delete;
  ~InterpreterLock();

 private:
  const bool was_held_;
};

void DefineFunction(const std::string& name, Boxed function, Extras extras, Place place);
void DefineConstant(const std::string& name, IValue value);
// `is_exported` makes each value a name of the module as well.
void DefineEnum(const std::string& name, IValue values, bool is_exported);

}  // namespace opforge::aten

namespace pybind11 {

// Holds any value. It supports only conversion to and from C++ types.
class object {
 public:
  object() = default;
  explicit object(at::IValue value) : value_(std::move(value)) {}

  const at::IValue& value() const { return value_; }
  bool is_none() const { return value_.isNone(); }
  template <typename T>
  T cast() const {
    return value_.to<T>();
  }

 private:
  at::IValue value_;
};

template <typename T>
object cast(const T& value) {
  return object(at::IValue(value));
}
template <typename T>
T cast(const object& value) {
  return value.cast<T>();
}

template <typename T, at::IValue::Kind kKind = at::IValue::kNumber>
struct Typed : object {
  explicit Typed(at::IValue value) : object(std::move(value)) {}
  template <typename Given, typename = std::enable_if_t<std::is_convertible_v<const Given&, T>>>
  Typed(const Given& given) : object(Box(given)) {}
  Typed(const char* text, size_t size) : Typed(std::string(text, size)) {}
  operator T() const { return object::cast<T>(); }

 private:
  static at::IValue Box(T given) {
    if constexpr (kKind == at::IValue::kNumber) {
      return given;
    } else {
      return {std::move(given), kKind};
    }
  }
};
using bool_ = Typed<bool>;
using int_ = Typed<int64_t>;
using float_ = Typed<double>;
using str = Typed<std::string, at::IValue::kString>;
using bytes = Typed<std::string, at::IValue::kBytes>;
struct none : object {};

struct tuple : object {
  using object::object;
};
template <typename... Items>
tuple make_tuple(const Items&... items) {
  return tuple(at::IValue(std::make_tuple(items...)));
}

struct arg : opforge::aten::Extras::Argument {
  explicit arg(const char* called) : Argument{called, {}} {}
  template <typename T>
  arg(const char* called, const T& value, const char* /*text*/ = nullptr) : arg(called) {
    *this = value;
  }

  template <typename T>
  arg& operator=(const T& value) {
    if constexpr (std::is_constructible_v<at::IValue, const T&> && !std::is_null_pointer_v<T>) {
      default_value.emplace(value);
    } else {
      default_value.emplace();
    }
    return *this;
  }
  arg& noconvert(bool /*flag*/ = true) { return *this; }
  arg& none(bool /*flag*/ = true) { return *this; }
};
using arg_v = arg;

inline namespace literals {
inline arg operator""_a(const char* name, size_t /*size*/) { return arg(name); }
}  // namespace literals

struct gil_scoped_acquire : opforge::aten::InterpreterLock {
  gil_scoped_acquire() : InterpreterLock(/*holds=*/true) {}
};
struct gil_scoped_release : opforge::aten::InterpreterLock {
  gil_scoped_release() : InterpreterLock(/*holds=*/false) {}
};
template <typename... Guards>
struct call_guard {};

// The options below are ignored, as they do not affect a function that never touches Python.
template <size_t kKeeper, size_t kKept>
struct keep_alive {};
struct is_operator {};
struct kw_only {};
struct pos_only {};
struct arithmetic {};
struct module_local {};
enum class return_value_policy {
  automatic,
  take_ownership,
  copy,
  move,
  reference,
  reference_internal
};

using index_error = std::out_of_range;
using type_error = std::invalid_argument;
using value_error = std::invalid_argument;
using ssize_t = std::ptrdiff_t;

template <typename... Parameters>
struct OverloadCast {
  template <typename Result>
  constexpr auto operator()(Result (*function)(Parameters...)) const {
    return function;
  }
};
template <typename... Parameters>
inline constexpr OverloadCast<Parameters...> overload_cast;

class module_ {
 public:
  struct Attribute {
    template <typename T>
    void operator=(const T& value) const {
      opforge::aten::DefineConstant(name, at::IValue(value));
    }
    std::string name;
  };

  explicit module_(opforge::aten::Place place, std::string path = "")
      : place_(place), path_(std::move(path)) {}

  template <typename Function, typename... Extras>
  module_& def(const char* name, Function function, const Extras&... given) {
    opforge::aten::Extras extras;
    (Note(given, &extras), ...);
    opforge::aten::DefineFunction(path_ + name, opforge::aten::Box(std::move(function)),
                                  std::move(extras), place_);
    return *this;
  }
  module_ def_submodule(const char* name, const char* /*doc*/ = nullptr) const {
    return module_(place_, path_ + name + ".");
  }
  Attribute attr(const char* name) const { return {path_ + name}; }
  Attribute doc() const { return attr("__doc__"); }

 private:
  static void Note(const char* doc, opforge::aten::Extras* extras) { extras->doc = doc; }
  static void Note(const arg& argument, opforge::aten::Extras* extras) {
    extras->arguments.push_back(argument);
  }
  template <typename... Guards>
  static void Note(const call_guard<Guards...>& /*guards*/, opforge::aten::Extras* extras) {
    extras->releases_lock = (std::is_same_v<Guards, gil_scoped_release> || ...);
  }
  template <typename Other>
  static void Note(const Other& /*other*/, opforge::aten::Extras* /*extras*/) {}

  opforge::aten::Place place_;
  std::string path_;
};
using module = module_;

template <typename T>
class enum_ {
 public:
  template <typename... Extras>
  enum_(const module_& scope, const char* name, const Extras&... /*extras*/)
      : name_(scope.attr(name).name) {}
  ~enum_() { opforge::aten::DefineEnum(name_, values_, is_exported_); }

  enum_& value(const char* name, T number, const char* /*doc*/ = nullptr) {
    return values_.insert(name, static_cast<int64_t>(number)), *this;
  }
  enum_& export_values() { return is_exported_ = true, *this; }

 private:
  std::string name_;
  at::Dict<std::string, int64_t> values_;
  bool is_exported_ = false;
};

template <typename T, typename... Options>
struct class_ : opforge::aten::SkippedClass {
  template <typename... Extras>
  class_(const module_& scope, const char* name, const Extras&... /*extras*/) {
    opforge::aten::SkipClass(scope.attr(name).name);
  }
};

template <typename... Parameters, typename... Factory>
opforge::aten::SkippedClass::Member init(Factory... /*factory*/) {
  return {};
}
template <typename... Functions>
opforge::aten::SkippedClass::Member pickle(Functions... /*functions*/) {
  return {};
}

}  // namespace pybind11

namespace py = pybind11;

namespace torch {
// In PyTorch, this wrapper translates exceptions. OpForge already does that for every bound
// function.
template <typename Function>
Function wrap_pybind_function(Function function) {
  return function;
}
}  // namespace torch

template <typename T>
struct opforge::aten::Caster<T, std::enable_if_t<std::is_base_of_v<py::object, T>>> {
  static std::string Type() { return std::is_convertible_v<T, std::string> ? "str" : "Any"; }
  static T From(const IValue& value) { return T(value); }
  static IValue To(const T& value) { return value.value(); }
};

#define OPFORGE_PYBIND_MODULE(variable, bind)                        \
  static void bind(::pybind11::module_&);                            \
  [[maybe_unused]] static const bool C10_CONCATENATE(bind, _later) = \
      ::opforge::aten::BindLater([] {                                \
        ::pybind11::module_ bound({__FILE__, __LINE__});             \
        bind(bound);                                                 \
      });                                                            \
  static void bind([[maybe_unused]] ::pybind11::module_& variable)
#define PYBIND11_MODULE(name, variable, ...) \
  OPFORGE_PYBIND_MODULE(variable, C10_ANONYMOUS_VARIABLE(opforge_bind_))

#endif  // OPFORGE_COMPAT_TORCH_PYBIND_H_

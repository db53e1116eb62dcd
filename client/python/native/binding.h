// What every file of the module opforge._core uses: errors, text, handles and registration.
//
// Each topic has a file of its own, whose OPFORGE_BINDING adds to the module; its types are
// declared in opforge/_core.pyi. Everything needs the GIL, unless its comment says otherwise.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_BINDING_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_BINDING_H_

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "opforge/base/exception.h"
#include "opforge/base/str_cat.h"
#include "opforge/cc/signature.h"

// Starts the body of a function that adds to the module `m` on import.
#define OPFORGE_BINDING(topic, m)                                          \
  static void Bind##topic(nanobind::module_& m);                           \
  static const ::opforge::python::Binding binding_of_##topic(Bind##topic); \
  static void Bind##topic(nanobind::module_& m)

namespace opforge::python {

namespace nb = nanobind;

using detail::Owned;
using detail::ToAbi;
using detail::View;

struct Binding {
  explicit Binding(void (*bind)(nb::module_& module)) noexcept;

  void (*bind)(nb::module_& module);
  const Binding* next;
};

// Raises the class of opforge.errors that fits a failure's code. It does not need the GIL.
inline void Check(OF_Status* failure) { detail::ThrowIfFailed(failure); }

// Calls `acquire`, which takes the GIL. During shutdown Python ends a daemon thread there, by
// unwinding frames that would then use its objects without the GIL. Such a thread sleeps instead.
template <typename Acquire>
auto TakeGilOrSleep(Acquire acquire) noexcept {
  try {
    return acquire();
  } catch (...) {
    for (;;) pause();
  }
}

// Checks what `call` returns, and lets other Python threads run meanwhile.
template <typename Call>
void CheckWithoutGil(Call&& call) {
  const auto restore = [](PyThreadState* state) {
    TakeGilOrSleep([state] { PyEval_RestoreThread(state); });
  };
  const std::unique_ptr<PyThreadState, decltype(restore)> released(PyEval_SaveThread(), restore);
  Check(call());
}

// A Python value that cannot be used. It becomes the class of opforge.errors with the name `kind`.
struct BadValue {
  const char* kind;
  std::string message;
};

inline constexpr char kWrongType[] = "ArgumentTypeError";
inline constexpr char kWrongValue[] = "InvalidArgumentError";
inline constexpr char kOverflow[] = "ArgumentOverflowError";

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Refuse(const char* kind, const Parts&... parts) {
  throw BadValue{kind, StrCat(parts...)};
}

// Runs `body`. If that refuses a value, the message gets what `context` returns before it.
template <typename Context, typename Body>
auto InContext(Context&& context, Body&& body) {
  try {
    return body();
  } catch (BadValue& bad) {
    bad.message = StrCat(context(), ": ", bad.message);
    throw;
  }
}

// Makes the exception that is being handled Python's, for functions that nanobind does not wrap.
void SetPythonError() noexcept;

// Takes a new reference from Python's C API, or raises the error that a null one stands for.
inline nb::object Own(PyObject* object) {
  if (OPFORGE_UNLIKELY(object == nullptr)) throw nb::python_error();
  return nb::steal(object);
}

// Bytes that are not UTF-8 are spelt out.
nb::str ToStr(OF_String text);
// The bytes of a bytes, a bytearray or a str, as long as that lives unchanged.
OF_String TextOf(nb::handle text);
// As in "the str 'abc'", cut short if it is long.
std::string Describe(nb::handle value);

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_BINDING_H_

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

#include "client/python/native/stable_abi.h"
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

// Calls `acquire`, which takes the GIL. During shutdown Python ends a daemon thread at that point
// by unwinding its stack, and the destructors would then use Python objects without the GIL. Such a
// thread sleeps instead.
template <typename Acquire>
auto TakeGilOrSleep(Acquire acquire) noexcept {
  try {
    return acquire();
  } catch (...) {
    for (;;) pause();
  }
}

// Runs `call` with the GIL released, and checks its result.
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

// Runs `body`. If `body` refuses a value, the text from `context()` is put before the message.
template <typename Context, typename Body>
auto InContext(Context&& context, Body&& body) {
  try {
    return body();
  } catch (BadValue& bad) {
    bad.message = StrCat(context(), ": ", bad.message);
    throw;
  }
}

// Sets Python's error from the current C++ exception, for functions that nanobind does not wrap.
void SetPythonError() noexcept;

// Takes ownership of a new reference from Python's C API. If it is null, raises Python's error.
inline nb::object Own(PyObject* object) {
  if (OPFORGE_UNLIKELY(object == nullptr)) throw nb::python_error();
  return nb::steal(object);
}

// Converts text to a str, and escapes any bytes that are not UTF-8.
nb::str ToStr(OF_String text);
// Returns the bytes of a bytes, a bytearray or a str. They are valid while the object lives and
// does not change.
OF_String TextOf(nb::handle text);
// Describes a value for a message, as in "the str 'abc'". A long value is cut short.
std::string Describe(nb::handle value);

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_BINDING_H_

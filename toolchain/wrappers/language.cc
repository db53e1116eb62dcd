#include "toolchain/wrappers/language.h"

#include "toolchain/wrappers/spelling.h"

namespace opforge::toolchain {
namespace {

std::string AsWritten(std::string_view name) { return std::string(name); }

// With the standard library's and the compilers' macros that an op's names might meet.
constexpr std::string_view kCcKeywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int long mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename typeof union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq "
    "BUFSIZ EOF INFINITY NAN NDEBUG NULL alloca assert errno linux offsetof stderr stdin stdout "
    "unix";

// With the predeclared names, as a parameter would hide them from the wrapper's body.
constexpr std::string_view kGoKeywords =
    "break case chan const continue default defer else fallthrough for func go goto if import "
    "interface map package range return select struct switch type var "
    "any append bool byte complex64 complex128 error false float32 float64 int int8 int16 int32 "
    "int64 len make nil string true uint uint8 uint16 uint32 uint64";

constexpr std::string_view kJavaKeywords =
    "abstract assert boolean break byte case catch char class const continue default do double "
    "else enum extends false final finally float for goto if implements import instanceof int "
    "interface long native new null package private protected public return short static strictfp "
    "super switch synchronized this throw throws transient true try void volatile while yield";
constexpr std::string_view kJavaObjectMethods =
    "clone equals finalize getClass hashCode notify notifyAll toString wait";

// Python's built-ins are not here: `lib.sum(input=x)` hides nothing from its caller.
constexpr std::string_view kPythonKeywords =
    "False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield";

constexpr Language kLanguages[] = {
    {"cc", kCcKeywords, {UpperCamelCase, ""}, {AsWritten, "attrs opts scope"}, {AsWritten, ""}},
    {"go",
     kGoKeywords,
     {UpperCamelCase, ""},
     {LowerCamelCase, "attrs node opforge options scope"},
     {LowerCamelCase, ""}},
    {"java",
     kJavaKeywords,
     {LowerCamelCase, kJavaObjectMethods},
     {LowerCamelCase, "node options scope"},
     {LowerCamelCase, kJavaObjectMethods}},
    {"python", kPythonKeywords, {SnakeCase, "reload unload"}, {AsWritten, "name"}, {AsWritten, ""}},
};

}  // namespace

const Language* FindLanguage(std::string_view name) {
  for (const Language& language : kLanguages) {
    if (language.name == name) return &language;
  }
  return nullptr;
}

}  // namespace opforge::toolchain

// The AT_DISPATCH_ macros. Each calls a lambda with `scalar_t` set to the type of a tensor's
// elements, and evaluates to the lambda's result.

#ifndef OPFORGE_COMPAT_TORCH_DISPATCH_H_
#define OPFORGE_COMPAT_TORCH_DISPATCH_H_

#include "opforge/compat/torch/options.h"

namespace detail {

inline at::ScalarType scalar_type(at::ScalarType type) { return type; }
inline at::ScalarType scalar_type(const at::Type& type) { return type.scalarType(); }

}  // namespace detail

namespace opforge::aten {

[[noreturn]] void FailDispatch(Piece name, at::ScalarType type);

}  // namespace opforge::aten

#define AT_DISPATCH_SWITCH(type, name, ...)                   \
  [&] {                                                       \
    const auto dispatched_type = ::detail::scalar_type(type); \
    switch (dispatched_type) {                                \
      __VA_ARGS__                                             \
      default:                                                \
        ::opforge::aten::FailDispatch(name, dispatched_type); \
    }                                                         \
  }()

#define AT_PRIVATE_CASE_TYPE_USING_HINT(type, alias, ...)                  \
  case type: {                                                             \
    using alias [[maybe_unused]] = ::at::impl::ScalarTypeToCPPTypeT<type>; \
    return __VA_ARGS__();                                                  \
  }
#define AT_DISPATCH_CASE(type, ...) AT_PRIVATE_CASE_TYPE_USING_HINT(type, scalar_t, __VA_ARGS__)

#define AT_DISPATCH_CASE_FLOATING_TYPES(...) \
  AT_DISPATCH_CASE(::at::kDouble, __VA_ARGS__) AT_DISPATCH_CASE(::at::kFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...) \
  AT_DISPATCH_CASE(::at::kByte, __VA_ARGS__) \
  AT_DISPATCH_CASE(::at::kChar, __VA_ARGS__) \
  AT_DISPATCH_CASE(::at::kInt, __VA_ARGS__)  \
  AT_DISPATCH_CASE(::at::kLong, __VA_ARGS__) \
  AT_DISPATCH_CASE(::at::kShort, __VA_ARGS__)
#define AT_DISPATCH_CASE_COMPLEX_TYPES(...)           \
  AT_DISPATCH_CASE(::at::kComplexDouble, __VA_ARGS__) \
  AT_DISPATCH_CASE(::at::kComplexFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) \
  AT_DISPATCH_CASE(::at::kHalf, __VA_ARGS__) AT_DISPATCH_CASE(::at::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...) \
  AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_FLOATING_AND_COMPLEX_TYPES(...) \
  AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES_AND_COMPLEX(...) \
  AT_DISPATCH_CASE_ALL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_COMPLEX_TYPES(__VA_ARGS__)

// These macros dispatch on a group of types, and on up to three extra types.
#define OPFORGE_DISPATCH0(group, type, name, ...) \
  AT_DISPATCH_SWITCH(type, name, AT_DISPATCH_CASE_##group(__VA_ARGS__))
#define OPFORGE_DISPATCH1(group, a, type, name, ...) \
  AT_DISPATCH_SWITCH(type, name,                     \
                     AT_DISPATCH_CASE_##group(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__))
#define OPFORGE_DISPATCH2(group, a, b, type, name, ...)                                     \
  AT_DISPATCH_SWITCH(type, name,                                                            \
                     AT_DISPATCH_CASE_##group(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__) \
                         AT_DISPATCH_CASE(b, __VA_ARGS__))
#define OPFORGE_DISPATCH3(group, a, b, c, type, name, ...)                                  \
  AT_DISPATCH_SWITCH(type, name,                                                            \
                     AT_DISPATCH_CASE_##group(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__) \
                         AT_DISPATCH_CASE(b, __VA_ARGS__) AT_DISPATCH_CASE(c, __VA_ARGS__))

#define AT_DISPATCH_FLOATING_TYPES(...) OPFORGE_DISPATCH0(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(...) OPFORGE_DISPATCH1(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(...) OPFORGE_DISPATCH2(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(...) OPFORGE_DISPATCH3(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...) OPFORGE_DISPATCH0(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(...) OPFORGE_DISPATCH1(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_COMPLEX_TYPES(...) OPFORGE_DISPATCH0(COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(...) \
  OPFORGE_DISPATCH0(REDUCED_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) OPFORGE_DISPATCH0(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(...) OPFORGE_DISPATCH1(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(...) OPFORGE_DISPATCH2(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(...) OPFORGE_DISPATCH3(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES(...) \
  OPFORGE_DISPATCH0(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND1(...) \
  OPFORGE_DISPATCH1(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND2(...) \
  OPFORGE_DISPATCH2(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND3(...) \
  OPFORGE_DISPATCH3(FLOATING_AND_COMPLEX_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX(...) OPFORGE_DISPATCH0(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND(...) \
  OPFORGE_DISPATCH1(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND2(...) \
  OPFORGE_DISPATCH2(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_COMPLEX_AND3(...) \
  OPFORGE_DISPATCH3(ALL_TYPES_AND_COMPLEX, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...) \
  AT_DISPATCH_FLOATING_TYPES_AND(::at::kHalf, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND_HALF(...) AT_DISPATCH_ALL_TYPES_AND(::at::kHalf, __VA_ARGS__)

#define AT_DISPATCH_INDEX_TYPES(type, name, ...)                                       \
  AT_DISPATCH_SWITCH(type, name,                                                       \
                     AT_PRIVATE_CASE_TYPE_USING_HINT(::at::kInt, index_t, __VA_ARGS__) \
                         AT_PRIVATE_CASE_TYPE_USING_HINT(::at::kLong, index_t, __VA_ARGS__))

// The newer form lists its types last: AT_DISPATCH_V2(type, "f", AT_WRAP([&] { ... }), kHalf, ...).
#define AT_WRAP(...) __VA_ARGS__
#define AT_EXPAND(...) __VA_ARGS__
#define AT_FLOATING_TYPES ::at::kDouble, ::at::kFloat
#define AT_INTEGRAL_TYPES ::at::kByte, ::at::kChar, ::at::kInt, ::at::kLong, ::at::kShort
#define AT_COMPLEX_TYPES ::at::kComplexDouble, ::at::kComplexFloat
#define AT_ALL_TYPES AT_INTEGRAL_TYPES, AT_FLOATING_TYPES
#define AT_ALL_TYPES_AND_COMPLEX AT_ALL_TYPES, AT_COMPLEX_TYPES
#define AT_DISPATCH_V2(type, name, body, ...) \
  AT_DISPATCH_SWITCH(type, name, OPFORGE_CASES((body), __VA_ARGS__))
#define THO_DISPATCH_V2 AT_DISPATCH_V2

// Expands to a switch case for each type. At most twelve types can be given.
#define OPFORGE_CASES(body, ...) \
  OPFORGE_COUNT_CASES(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(body, __VA_ARGS__)
#define OPFORGE_COUNT_CASES(a, b, c, d, e, f, g, h, i, j, k, l, count, ...) OPFORGE_CASES##count
#define OPFORGE_CASES1(body, type) AT_DISPATCH_CASE(type, body)
#define OPFORGE_CASES2(body, type, ...) OPFORGE_CASES1(body, type) OPFORGE_CASES1(body, __VA_ARGS__)
#define OPFORGE_CASES3(body, type, ...) OPFORGE_CASES1(body, type) OPFORGE_CASES2(body, __VA_ARGS__)
#define OPFORGE_CASES4(body, type, ...) OPFORGE_CASES1(body, type) OPFORGE_CASES3(body, __VA_ARGS__)
#define OPFORGE_CASES5(body, type, ...) OPFORGE_CASES1(body, type) OPFORGE_CASES4(body, __VA_ARGS__)
#define OPFORGE_CASES6(body, type, ...) OPFORGE_CASES1(body, type) OPFORGE_CASES5(body, __VA_ARGS__)
#define OPFORGE_CASES7(body, type, ...) OPFORGE_CASES1(body, type) OPFORGE_CASES6(body, __VA_ARGS__)
#define OPFORGE_CASES8(body, type, ...) OPFORGE_CASES1(body, type) OPFORGE_CASES7(body, __VA_ARGS__)
#define OPFORGE_CASES9(body, type, ...) OPFORGE_CASES1(body, type) OPFORGE_CASES8(body, __VA_ARGS__)
#define OPFORGE_CASES10(body, type, ...) \
  OPFORGE_CASES1(body, type) OPFORGE_CASES9(body, __VA_ARGS__)
#define OPFORGE_CASES11(body, type, ...) \
  OPFORGE_CASES1(body, type) OPFORGE_CASES10(body, __VA_ARGS__)
#define OPFORGE_CASES12(body, type, ...) \
  OPFORGE_CASES1(body, type) OPFORGE_CASES11(body, __VA_ARGS__)

#endif  // OPFORGE_COMPAT_TORCH_DISPATCH_H_

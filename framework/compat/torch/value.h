// IValue: any value that a bound function takes or returns, and its conversions to C++ types.

#ifndef OPFORGE_COMPAT_TORCH_VALUE_H_
#define OPFORGE_COMPAT_TORCH_VALUE_H_

#include <array>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "opforge/compat/torch/tensor.h"

namespace opforge::aten {

// Converts between T and an IValue. Type() spells T as a schema does, From() returns a value that a
// parameter of type T can take, and To() returns an IValue. The primary template matches only
// unsupported types, such as a class that the extension defines.
template <typename T, typename = void>
struct Caster {
  static constexpr bool kIsClass = true;
  static std::string Type() { return "class"; }
};

template <typename T, typename = void>
inline constexpr bool kHasCaster = true;
template <typename T>
inline constexpr bool kHasCaster<T, std::void_t<decltype(Caster<T>::kIsClass)>> = false;

}  // namespace opforge::aten

namespace at {

class IValue {
 public:
  enum Kind : uint8_t { kNone, kNumber, kString, kBytes, kTensor, kList, kTuple, kDict };

  IValue();
  IValue(nullopt_t) : IValue() {}
  IValue(Scalar number);
  IValue(Tensor tensor);
  IValue(std::string text, Kind kind = kString);
  // The items of a dict are its keys and values, alternating.
  IValue(std::vector<IValue> items, Kind kind = kList);
  // std::vector<IValue> is excluded, because its Caster would be instantiated before the
  // specialisation for vectors is declared.
  template <typename T, typename = std::enable_if_t<!std::is_same_v<T, std::vector<IValue>>>,
            typename Caster = opforge::aten::Caster<std::decay_t<const T>>,
            typename = decltype(&Caster::To)>
  IValue(const T& value) : IValue(Caster::To(value)) {}
  IValue(const IValue& other);
  IValue(IValue&& other) noexcept;
  IValue& operator=(IValue other) noexcept;
  ~IValue();

  Kind kind() const { return kind_; }
  bool isNone() const { return kind_ == kNone; }
  bool isScalar() const { return kind_ == kNumber; }
  bool isBool() const { return isScalar() && number_.isBoolean(); }
  bool isInt() const { return isScalar() && number_.isIntegral(); }
  bool isDouble() const { return isScalar() && number_.isFloatingPoint(); }
  bool isString() const { return kind_ == kString; }
  bool isTensor() const { return kind_ == kTensor; }
  bool isList() const { return kind_ == kList; }

  // Each accessor throws if the value is of another kind.
  const Scalar& toScalar() const;
  const Tensor& toTensor() const;
  const std::string& toStringRef() const;
  const std::vector<IValue>& toList() const;
  int64_t toInt() const;
  bool toBool() const { return toScalar().to<bool>(); }
  double toDouble() const { return toScalar().to<double>(); }
  SymInt toSymInt() const { return toInt(); }
  ScalarType toScalarType() const;
  Device toDevice() const { return toStringRef(); }
  string_view toStringView() const { return toStringRef(); }
  std::vector<int64_t> toIntVector() const;
  std::vector<double> toDoubleVector() const;
  std::vector<Tensor> toTensorVector() const;
  std::vector<int64_t> toSymIntVector() const;
  List<int64_t> toIntList() const;
  List<double> toDoubleList() const;
  List<Tensor> toTensorList() const;
  template <typename T>
  T to() const {
    return opforge::aten::Caster<T>::From(*this);
  }
  template <typename T>
  optional<T> toOptional() const {
    return to<optional<T>>();
  }

  // These two members let sources that use objects of a bound class compile. A function that takes
  // such an object cannot be called, so the object is dropped and toCustomClass always throws.
  template <typename T>
  IValue(const intrusive_ptr<T>& /*object*/) : IValue() {}
  template <typename T>
  intrusive_ptr<T> toCustomClass() const {
    AT_ERROR("OpForge does not support torch::class_");
  }

  // In PyTorch, an item of a list is a reference with this method.
  const IValue& get() const { return *this; }

 private:
  void Expect(bool is_right, const char* wanted) const;

  Kind kind_ = kNone;
  Scalar number_;
  Tensor tensor_;
  std::string text_;
  std::vector<IValue> items_;
};

}  // namespace at

namespace opforge::aten {

using at::IValue;

// Defines the Caster of a type that IValue has a constructor for.
#define OPFORGE_DEFINE_CASTER(T, name, from)               \
  template <>                                              \
  struct Caster<T> {                                       \
    static std::string Type() { return name; }             \
    static auto From(const IValue& value) { return from; } \
  };

OPFORGE_DEFINE_CASTER(IValue, "Any", value)
OPFORGE_DEFINE_CASTER(at::Tensor, "Tensor", value.toTensor())
OPFORGE_DEFINE_CASTER(at::Scalar, "Scalar", value.toScalar())
OPFORGE_DEFINE_CASTER(std::string, "str", value.toStringRef())
#undef OPFORGE_DEFINE_CASTER

// Defines the Caster of a type that an IValue stores as a different type.
#define OPFORGE_DEFINE_CASTER(T, name, from, to)           \
  template <>                                              \
  struct Caster<T> {                                       \
    static std::string Type() { return name; }             \
    static auto From(const IValue& value) { return from; } \
    static IValue To(T value) { return to; }               \
  };

OPFORGE_DEFINE_CASTER(std::string_view, "str", value.toStringView(), std::string(value))
OPFORGE_DEFINE_CASTER(const char*, "str", value.toStringRef().c_str(), std::string(value))
OPFORGE_DEFINE_CASTER(at::SymInt, "int", value.toSymInt(), at::Scalar(value))
OPFORGE_DEFINE_CASTER(at::Device, "Device", value.toDevice(), value.str())
OPFORGE_DEFINE_CASTER(at::ScalarType, "ScalarType", value.toScalarType(),
                      at::Scalar(static_cast<int>(value)))
#undef OPFORGE_DEFINE_CASTER

// Fails if an integer has changed its sign between Python's int64 and a C++ type of this size.
void CheckSameSign(int64_t wide, bool is_below_one, size_t bytes);

template <typename T>
struct Caster<T, std::enable_if_t<std::is_arithmetic_v<T>>> {
  static std::string Type() {
    return std::is_same_v<T, bool> ? "bool" : std::is_integral_v<T> ? "int" : "float";
  }
  static T From(const IValue& value) {
    const T number = value.toScalar().to<T>();
    if constexpr (kIsInteger) CheckSameSign(value.toScalar().toLong(), number < T{1}, sizeof(T));
    return number;
  }
  static IValue To(T value) {
    if constexpr (kIsInteger) CheckSameSign(static_cast<int64_t>(value), value < T{1}, sizeof(T));
    return at::Scalar(value);
  }

 private:
  static constexpr bool kIsInteger = std::is_integral_v<T> && !std::is_same_v<T, bool>;
};

template <typename T>
struct Caster<T, std::enable_if_t<std::is_enum_v<T>>> {
  static std::string Type() { return "int"; }
  static T From(const IValue& value) { return static_cast<T>(value.toInt()); }
  static IValue To(T value) { return at::Scalar(static_cast<int64_t>(value)); }
};

template <typename T>
using Held = decltype(Caster<T>::From(std::declval<const IValue&>()));

template <typename T>
struct Caster<std::optional<T>, std::enable_if_t<kHasCaster<T>>> {
  static std::string Type() { return Caster<T>::Type() + "?"; }
  static std::optional<Held<T>> From(const IValue& value) {
    if (value.isNone()) return std::nullopt;
    return Caster<T>::From(value);
  }
  static IValue To(const std::optional<T>& value) { return value ? IValue(*value) : IValue(); }
};

template <typename List, typename Owner = List, typename T = typename List::value_type>
struct ListCaster {
  static std::string Type() { return Caster<T>::Type() + "[]"; }
  static Owner From(const IValue& value) {
    Owner list;
    for (const IValue& item : value.toList()) list.push_back(Caster<T>::From(item));
    return list;
  }
  static IValue To(const List& list) {
    std::vector<IValue> items;
    for (const T& item : list) items.emplace_back(item);
    return items;
  }
};

template <typename T>
struct Caster<std::vector<T>, std::enable_if_t<kHasCaster<T>>> : ListCaster<std::vector<T>> {};
template <typename T>
struct Caster<at::List<T>, std::enable_if_t<kHasCaster<T>>> : ListCaster<at::List<T>> {};
template <typename T>
struct Caster<at::ArrayRef<T>> : ListCaster<at::ArrayRef<T>, std::vector<T>> {};
template <typename T>
struct Caster<at::OptionalArrayRef<T>> : Caster<std::optional<at::ArrayRef<T>>> {};

template <typename T, size_t kSize>
struct Caster<std::array<T, kSize>> : ListCaster<std::array<T, kSize>, std::vector<T>> {
  static std::array<T, kSize> From(const IValue& value) {
    TORCH_CHECK(value.toList().size() == kSize, "a list must have ", kSize, " items");
    std::array<T, kSize> list;
    for (size_t i = 0; i < kSize; ++i) list[i] = value.toList()[i].to<T>();
    return list;
  }
};

// Returns "(a, b)".
std::string TupleType(std::initializer_list<std::string> types);

template <typename Tuple, typename... T>
struct TupleCaster {
  static std::string Type() { return TupleType({Caster<T>::Type()...}); }
  static Tuple From(const IValue& value) {
    TORCH_CHECK(value.toList().size() == sizeof...(T), "a tuple must have ", sizeof...(T),
                " items");
    return From(value.toList(), std::index_sequence_for<T...>());
  }
  template <size_t... kIndex>
  static Tuple From([[maybe_unused]] const std::vector<IValue>& items,
                    std::index_sequence<kIndex...>) {
    return Tuple{Caster<T>::From(items[kIndex])...};
  }
  static IValue To(const Tuple& tuple) {
    const auto box = [](const T&... items) { return std::vector<IValue>({IValue(items)...}); };
    return {std::apply(box, tuple), IValue::kTuple};
  }
};

template <typename... T>
struct Caster<std::tuple<T...>, std::enable_if_t<(kHasCaster<std::decay_t<T>> && ...)>>
    : TupleCaster<std::tuple<T...>, std::decay_t<T>...> {};
template <typename A, typename B>
struct Caster<std::pair<A, B>, std::enable_if_t<kHasCaster<A> && kHasCaster<B>>>
    : TupleCaster<std::pair<A, B>, A, B> {};

template <typename Map, typename Key, typename Value>
struct DictCaster {
  static std::string Type() {
    return "Dict" + TupleType({Caster<Key>::Type(), Caster<Value>::Type()});
  }
  static Map From(const IValue& value) {
    Map map;
    const std::vector<IValue>& items = value.toList();
    for (size_t i = 0; i + 1 < items.size(); i += 2)
      map.insert_or_assign(items[i].to<Key>(), items[i + 1].to<Value>());
    return map;
  }
  static IValue To(const Map& map) {
    std::vector<IValue> items;
    for (const auto& entry : map) items.emplace_back(entry.first), items.emplace_back(entry.second);
    return {std::move(items), IValue::kDict};
  }
};

template <typename K, typename V>
struct Caster<at::Dict<K, V>> : DictCaster<at::Dict<K, V>, K, V> {};
template <typename K, typename V>
struct Caster<std::map<K, V>> : DictCaster<std::map<K, V>, K, V> {};
template <typename K, typename V>
struct Caster<std::unordered_map<K, V>> : DictCaster<std::unordered_map<K, V>, K, V> {};

}  // namespace opforge::aten

#endif  // OPFORGE_COMPAT_TORCH_VALUE_H_

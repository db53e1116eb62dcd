// The shapes and sizes that a shape function works with, any part of which may be unknown.

#ifndef OPFORGE_SDK_SHAPE_HANDLE_H_
#define OPFORGE_SDK_SHAPE_HANDLE_H_

#include <cstdint>
#include <type_traits>

#include "opforge/base/exception.h"
#include "opforge/plugin_abi.h"

namespace opforge::shape_inference {

// Points at something that the host owns until the shape function returns. Using a handle that was
// never set throws an Error, which fails the function.
template <typename Target>
class Handle {
 public:
  Handle() = default;
  // Wraps a pointer from the host. Null makes a handle that is not set.
  explicit Handle(const Target* target) : target_(target) {}

  // Returns whether the handle points at anything. What it points at may still be unknown.
  bool IsSet() const { return target_ != nullptr; }
  // Returns whether both point at one object, which makes them equal even if they are unknown.
  bool SameHandle(Handle other) const { return target_ == other.target_; }

  // Returns the host's object, and throws an Error if the handle is not set.
  const Target* abi() const {
    if (OPFORGE_UNLIKELY(target_ == nullptr)) {
      detail::Throw(detail::Failure(
          OF_INVALID_ARGUMENT,
          "a shape or dimension handle was used but never set; was a Status dropped?"));
    }
    return target_;
  }

 private:
  const Target* target_ = nullptr;
};

// A ShapeHandle is a shape whose rank or sizes may be unknown. InferenceContext reads it.
using ShapeHandle = Handle<OF_SymbolicShape>;
// A DimensionHandle is one size, which may be unknown. InferenceContext::Value reads it.
using DimensionHandle = Handle<OF_SymbolicDim>;

// A dimension, or a plain size where -1 means unknown.
struct DimensionOrConstant {
  // Converts from a handle, which must be set, or from any number.
  DimensionOrConstant(DimensionHandle handle) : dim(handle), val(handle.abi()->value) {}
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>>>
  DimensionOrConstant(T size) : val(static_cast<int64_t>(size)) {}

  DimensionHandle dim;  // The handle is not set for a plain size.
  int64_t val;          // This is the size in either case, or -1 if it is unknown.
};

}  // namespace opforge::shape_inference

#endif  // OPFORGE_SDK_SHAPE_HANDLE_H_

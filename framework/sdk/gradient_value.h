// Value: a tensor as a gradient function sees it. This header also has the lists of values that ops
// take and return.

#ifndef OPFORGE_SDK_GRADIENT_VALUE_H_
#define OPFORGE_SDK_GRADIENT_VALUE_H_

#include <utility>

#include "opforge/base/exception.h"
#include "opforge/base/span.h"
#include "opforge/base/tensor.h"
#include "opforge/plugin_abi.h"

namespace opforge {

// A Value is valid until the gradient function returns. A default-constructed Value means "no
// gradient".
class OPFORGE_OVERLAY Value {
 public:
  Value() = default;
  // Wraps a value that the host owns. Null stands for "no gradient".
  explicit Value(const OF_Value* value) : value_(value) {}

  // Returns false for "no gradient". The other methods throw an Error for such a value.
  explicit operator bool() const { return value_ != nullptr; }

  // Returns the type of the elements.
  DataType dtype() const { return static_cast<DataType>(abi().dtype); }
  // Returns the shape, as far as it is known before a run.
  const PartialTensorShape& shape() const { return PartialTensorShape::FromAbi(*abi().shape); }
  // Returns the elements if they are numbers that are known before a run, and otherwise null.
  const Tensor* constant() const {
    return abi().constant == nullptr ? nullptr : &Tensor::FromAbi(*abi().constant);
  }

  // Returns the host's form of the value.
  const OF_Value& abi() const {
    if (value_ == nullptr) {
      detail::Throw(detail::Failure(OF_INVALID_ARGUMENT, "an empty Value was used"));
    }
    return *value_;
  }

 private:
  const OF_Value* value_ = nullptr;
};

// The outputs of an op, or the tensors of a list argument. Used as a Value, it is its first tensor.
class Values : public Value {
 public:
  // Wraps a list that the host owns.
  explicit Values(OF_Values list)
      : Value(list.count == 0 ? nullptr : list.values[0]), list_(list) {}

  // Returns the number of tensors.
  int size() const { return static_cast<int>(list_.count); }
  // Returns the address of the first of the size() tensors.
  const Value* data() const { return reinterpret_cast<const Value*>(list_.values); }
  const Value* begin() const { return data(); }
  const Value* end() const { return data() + size(); }
  // Returns one tensor. An index that is out of range throws an Error.
  Value operator[](int index) const {
    detail::CheckIndex("tensor", index, size());
    return data()[index];
  }

 private:
  OF_Values list_;
};

namespace detail {

// One input argument of an emitted op, borrowed: a Value, or any contiguous list of them.
struct EmittedArgument : OF_Values {
  EmittedArgument(const Value& value) : EmittedArgument(&value, 1) {}
  template <typename List, typename = decltype(std::declval<const List&>().data())>
  EmittedArgument(const List& list) : EmittedArgument(list.data(), list.size()) {}

 private:
  EmittedArgument(const Value* first, int64_t size)
      : OF_Values{reinterpret_cast<const OF_Value* const*>(first), size} {}
};

}  // namespace detail
}  // namespace opforge

#endif  // OPFORGE_SDK_GRADIENT_VALUE_H_

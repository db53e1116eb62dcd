// Anything that Python code may pass for a tensor.

#ifndef OPFORGE_CLIENT_PYTHON_NATIVE_OPERAND_H_
#define OPFORGE_CLIENT_PYTHON_NATIVE_OPERAND_H_

#include <optional>

#include "client/python/native/binding.h"
#include "client/python/native/literal.h"
#include "opforge/base/tensor.h"

namespace opforge::python {

class Operand {
 public:
  // Takes an array, a NumPy scalar, an object with DLPack or NumPy's protocols, a Python literal,
  // or a tensor of a graph.
  explicit Operand(nb::handle value);

  OF_Device* device() const;  // Null unless the value is in an accelerator's memory.
  bool is_in_graph() const { return is_in_graph_; }
  // DT_INVALID for a literal, which has no type of its own.
  DataType dtype() const { return dtype_; }
  // Returns what the type rules need to know about the operand.
  OF_Operand abi() const {
    return detail::ToOperand(dtype_, literal_ ? literal_->range() : ValueRange());
  }

  // Converts the operand to a tensor. A literal gets `dtype`. Any other value keeps its own type,
  // and shares its memory if it can.
  Tensor ToTensor(DataType dtype) const;
  // Does what ToTensor does, for one input of an op. A `strided` or `mutable` input keeps its
  // strides. A mutable input is refused unless a write to the tensor changes the caller's array.
  Tensor ToInput(DataType dtype, const OF_ArgInfo& input) const;
  // Does what ToTensor does, but returns an array. A tensor of a graph is returned unchanged.
  nb::object ToObject(DataType dtype) const;

 private:
  nb::object given_;
  nb::object object_;
  std::optional<Literal> literal_;
  DataType dtype_ = DT_INVALID;
  bool is_in_graph_ = false;
  const Tensor* on_device_ = nullptr;  // Within `object_`.
};

// Converts a value to a tensor on whichever device holds it, and refuses any type but `dtype`. With
// DT_INVALID, a literal gets the usual type for its kind: bool, int32, float32, complex64 or
// string.
Tensor ReadTensorAnywhere(nb::handle value, DataType dtype = DT_INVALID);
// Does what ReadTensorAnywhere does, but returns a tensor in the CPU's memory.
Tensor ReadTensor(nb::handle value, DataType dtype = DT_INVALID);

// Refuses an array of type `actual` where `expected` is needed.
[[noreturn]] void RefuseToCast(DataType actual, DataType expected);

}  // namespace opforge::python

#endif  // OPFORGE_CLIENT_PYTHON_NATIVE_OPERAND_H_

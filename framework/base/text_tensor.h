// The two forms of a string or resource tensor. C++ code that reads or writes elements sees
// std::strings, whose layout depends on how it was compiled; the ABI and the host see OF_Strings.
// Any other tensor has one form, and passes through these functions as it is.

#ifndef OPFORGE_BASE_TEXT_TENSOR_H_
#define OPFORGE_BASE_TEXT_TENSOR_H_

#include <cstring>
#include <string>

#include "opforge/base/tensor.h"

namespace opforge::detail {

// The elements of a text tensor in the ABI's form.
inline Span<OF_String> AbiStrings(const Tensor& tensor) {
  return {static_cast<const OF_String*>(tensor.data()), static_cast<size_t>(tensor.NumElements())};
}

// A copy of a text tensor of either form, in the ABI's form and in one buffer.
OPFORGE_COLD inline Tensor PackStrings(const Tensor& tensor) {
  const size_t count = tensor.NumElements();
  const auto element = [&](size_t i) {
    return tensor.abi().maker_bits == kHoldsStdStrings
               ? ToAbi(static_cast<const std::string*>(tensor.data())[i])
               : static_cast<const OF_String*>(tensor.data())[i];
  };
  size_t bytes = count * sizeof(OF_String);
  for (size_t i = 0; i < count; ++i) bytes += element(i).size;

  Tensor packed;
  OF_Tensor& abi = packed.abi();
  abi.dtype = tensor.dtype();
  CopyShape(tensor.abi().shape, &abi.shape);
  abi.buffer = NewBuffer(bytes);
  abi.data = Payload(abi.buffer);
  auto* strings = static_cast<OF_String*>(abi.data);
  char* text = reinterpret_cast<char*>(strings + count);
  for (size_t i = 0; i < count; ++i) {
    const OF_String from = element(i);
    if (from.size != 0) std::memcpy(text, from.data, from.size);
    strings[i] = {text, from.size};
    text += from.size;
  }
  return packed;
}

OPFORGE_COLD inline Tensor ToAbiForm(const Tensor& tensor) {
  return tensor.abi().maker_bits == kHoldsStdStrings ? PackStrings(tensor) : tensor;
}

OPFORGE_COLD inline Tensor ToCppForm(const Tensor& tensor) {
  if (!IsText(tensor.dtype()) || tensor.abi().maker_bits != 0 || tensor.data() == nullptr) {
    return tensor;
  }
  Tensor unpacked(tensor.dtype(), tensor.shape());
  auto* out = static_cast<std::string*>(unpacked.abi().data);
  for (OF_String text : AbiStrings(tensor)) AppendText(out++, View(text));
  return unpacked;
}

}  // namespace opforge::detail

#endif  // OPFORGE_BASE_TEXT_TENSOR_H_

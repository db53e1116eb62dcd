// CallArgument: one input argument of an op that a kernel calls.

#ifndef OPFORGE_SDK_CALL_ARGUMENT_H_
#define OPFORGE_SDK_CALL_ARGUMENT_H_

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "opforge/base/tensor.h"
#include "opforge/base/text_tensor.h"
#include "opforge/plugin_abi.h"

namespace opforge::detail {

// Borrows a Tensor, or any contiguous list of them. `{}` leaves an optional input out.
class CallArgument {
 public:
  CallArgument() = default;
  CallArgument(const Tensor& tensor) : tensors_(&tensor, 1) {}
  template <typename List, typename = decltype(std::declval<const List&>().data()->abi())>
  CallArgument(const List& list) : tensors_(list.data(), list.size()) {}

  Span<Tensor> tensors() const { return tensors_; }

 private:
  Span<Tensor> tensors_;
};

// An alias of T that depends on a template parameter, so that a source which calls no op does not
// instantiate a vector of T.
template <typename T, typename Unused>
using Dependent = std::conditional_t<sizeof(Unused) != 0, T, void>;

// Implements OpKernelContext::Call. `Tensors` is a vector of Tensor, or of a subclass of Tensor.
template <typename Tensors, typename Attr>
Status CallFromKernel(OF_Frame* frame, std::string_view op, Span<CallArgument> arguments,
                      Span<Attr> attrs, Tensors* outputs) {
  const OF_Host& host = *frame->node->host;
  Tensors inputs, results;
  for (const CallArgument& argument : arguments) {
    for (const Tensor& tensor : argument.tensors()) inputs.push_back(ToAbiForm(tensor));
  }
  std::vector<Dependent<OF_Tensors, Tensors>> lists(arguments.size());
  const auto* next = reinterpret_cast<const OF_Tensor*>(inputs.data());
  for (size_t i = 0; i < arguments.size(); next += lists[i++].count)
    lists[i] = {next, static_cast<int64_t>(arguments[i].tensors().size())};
  std::vector<Dependent<OF_Attr, Tensors>> abi_attrs(attrs.size());
  for (size_t i = 0; i < attrs.size(); ++i) abi_attrs[i] = attrs[i].abi(host);

  const auto receive = [](void* list, const OF_Tensor* output) {
    return Guard([&] {
      static_cast<Tensors*>(list)->push_back(ToCppForm(Tensor::FromAbi(*output)));
      return OkStatus();
    });
  };
  OPFORGE_RETURN_IF_ERROR(Status::Adopt(
      host.call_op(frame, ToAbi(op), lists.data(), static_cast<int32_t>(arguments.size()),
                   abi_attrs.data(), static_cast<int32_t>(attrs.size()), receive, &results)));
  *outputs = std::move(results);
  return OkStatus();
}

}  // namespace opforge::detail

#endif  // OPFORGE_SDK_CALL_ARGUMENT_H_

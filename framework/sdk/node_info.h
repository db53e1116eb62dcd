// NodeInfo: the name, attrs and types of one use of an op, as every kind of callback sees them.

#ifndef OPFORGE_SDK_NODE_INFO_H_
#define OPFORGE_SDK_NODE_INFO_H_

#include <string_view>

#include "opforge/base/attr_reader.h"
#include "opforge/base/data_type.h"
#include "opforge/base/exception.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge {

// Inputs and outputs are counted as tensors: a list argument takes one index for each element.
class NodeInfo {
 public:
  // Wraps a node that the host owns, and that must outlive this object.
  explicit NodeInfo(const OF_Node* node) : node_(node) {}

  // Returns the node's own name.
  std::string name() const { return std::string(detail::View(node_->name)); }
  // Returns the name of the node's op.
  std::string type_string() const { return std::string(detail::View(node_->op)); }

  // num_inputs() and num_outputs() return how many tensors the node reads and writes.
  int num_inputs() const { return node_->num_inputs; }
  int num_outputs() const { return node_->num_outputs; }
  // input_type() and output_type() return a tensor's element type. A bad index throws an Error.
  DataType input_type(int index) const {
    detail::CheckIndex("input", index, num_inputs());
    return static_cast<DataType>(node_->input_types[index]);
  }
  DataType output_type(int index) const {
    detail::CheckIndex("output", index, num_outputs());
    return static_cast<DataType>(node_->output_types[index]);
  }

  // Returns whether an input is given. An `optional` input that is left out keeps its index, and
  // has the type DT_INVALID.
  bool has_input(int index) const { return input_type(index) != DT_INVALID; }

  // Returns the type that an input has, or would have if it were not left out.
  DataType declared_type(int index) const {
    int32_t dtype = input_type(index);
    if (dtype == DT_INVALID) detail::ThrowIfFailed(host().declared_type(node_, index, &dtype));
    return static_cast<DataType>(dtype);
  }

  // InputRange and OutputRange give the indices [begin, end) of the argument with this name.
  Status InputRange(std::string_view name, int* begin, int* end) const {
    return Status::Adopt(host().find_argument(node_, 0, detail::ToAbi(name), begin, end));
  }
  Status OutputRange(std::string_view name, int* begin, int* end) const {
    return Status::Adopt(host().find_argument(node_, 1, detail::ToAbi(name), begin, end));
  }

  // Reads an attr into an integer (if it fits), float, double, bool, string, DataType, TensorShape,
  // PartialTensorShape or Tensor, or a list attr into a vector of any such type.
  template <typename T>
  Status GetAttr(std::string_view name, T* value) const {
    using Type = detail::AttrTypeOf<T>;
    const OF_AttrValue* found = nullptr;
    int32_t kind = Type::kind;
    if constexpr (detail::IsRealKind(Type::kind)) {
      Status::Adopt(host().find_attr(node_, detail::ToAbi(name), 0, 0, &found));
      kind = found != nullptr && found->kind == OF_ATTR_DOUBLE ? OF_ATTR_DOUBLE : OF_ATTR_FLOAT;
    }
    OF_Status* failure = host().find_attr(node_, detail::ToAbi(name), kind, Type::is_list, &found);
    return failure != nullptr ? Status::Adopt(failure) : detail::ReadAttr(name, *found, value);
  }
  // Returns whether the node has an attr with this name, whether it was given or is a default.
  bool HasAttr(std::string_view name) const {
    const OF_AttrValue* found = nullptr;
    return Status::Adopt(host().find_attr(node_, detail::ToAbi(name), 0, 0, &found)).ok();
  }

  // Returns the node in its C form, which leads to the functions of OF_Host.
  const OF_Node* abi_node() const { return node_; }

 protected:
  const OF_Host& host() const { return *node_->host; }

  // Finds the index of the named argument. Fails unless the argument has exactly one tensor.
  Status FindSingle(bool is_output, std::string_view name, int* index) const {
    int end = 0;
    OPFORGE_RETURN_IF_ERROR(is_output ? OutputRange(name, index, &end)
                                      : InputRange(name, index, &end));
    if (end == *index + 1) return OkStatus();
    return Status::Adopt(detail::Failure(OF_INVALID_ARGUMENT,
                                         "'%.*s' is a list of %d tensors, not one",
                                         static_cast<int>(name.size()), name.data(), end - *index));
  }

 private:
  const OF_Node* node_;
};

}  // namespace opforge

#endif  // OPFORGE_SDK_NODE_INFO_H_

// NodeBuilder: adds a node of any op by name. Generated wrappers are made of it.

#ifndef OPFORGE_CC_NODE_BUILDER_H_
#define OPFORGE_CC_NODE_BUILDER_H_

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "opforge/base/attr_value.h"
#include "opforge/cc/arguments.h"
#include "opforge/cc/graph.h"
#include "opforge/cc/literal.h"
#include "opforge/cc/scope.h"

namespace opforge {

// What a node reads: another node's output, or a literal, which becomes a Const node.
class Input {
 public:
  // Reads another node's output.
  Input(Output output) : output_(output) {}
  // Reads the first output of a node from a GraphDefBuilder.
  Input(const Operation* node) : output_(node == nullptr ? Output() : node->output(0)) {}
  // Reads a constant, which is written as a Literal is.
  template <typename T, std::enable_if_t<std::is_convertible_v<const T&, Literal>, int> = 0>
  Input(const T& value) : literal_(std::in_place, value) {}
  Input(std::initializer_list<Literal> rows) : literal_(std::in_place, rows) {}

 private:
  friend class NodeBuilder;

  Output output_;
  std::optional<Literal> literal_;
};

// The inputs of a list argument: a braced list or a vector of Inputs, or an OutputList.
using InputList = detail::ListOf<Input>;

// The input of an optional argument: an Input, or `{}` to leave the argument out.
using OptionalInput = std::optional<Input>;

// Collects a node's inputs and attrs, and adds the node to a scope's graph:
//
//   Output y = NodeBuilder(scope, "Scale").Input(x).Attr("factor", 3.f).Finish().output(0);
class NodeBuilder {
 public:
  // Starts a node of the op with this name. The scope gives its name, device and control inputs.
  NodeBuilder(Scope scope, std::string_view op) : scope_(std::move(scope)), op_(op) {}

  // Sets the next input argument to one tensor. Arguments go in the op's order.
  NodeBuilder& Input(const opforge::Input& input) { return InputList({input}); }
  // Sets the next input argument, which is optional, or leaves it out.
  NodeBuilder& OptionalInput(const opforge::OptionalInput& input) {
    return input.has_value() ? Input(*input) : InputList({});
  }
  // Sets the next input argument, which is a list.
  NodeBuilder& InputList(const opforge::InputList& inputs) {
    argument_sizes_.push_back(static_cast<int32_t>(inputs.size()));
    for (const opforge::Input& input : inputs) {
      inputs_.push_back(
          (input.literal_ ? Constant(scope_.WithOpName(""), *input.literal_) : input.output_)
              .handle());
    }
    return *this;
  }

  // Sets an attr. An attr that the inputs decide, or that has a default, may be left out.
  NodeBuilder& Attr(std::string_view name, AttrValue value) {
    attrs_.emplace_back(name, std::move(value));
    return *this;
  }
  // Sets several attrs, as Attr does.
  NodeBuilder& Attrs(const AttrList& attrs) {
    attrs_.insert(attrs_.end(), attrs.begin(), attrs.end());
    return *this;
  }

  // Checks the node and adds it. A failure goes to the scope's status.
  Operation Finish() const {
    if (!scope_.ok()) return Operation();
    const std::vector<OF_Attr> attrs = detail::ToAbi(attrs_);
    OF_OperationSpec spec = {};
    spec.struct_size = sizeof(spec);
    spec.exact_name = scope_.is_exact_name_;
    spec.op = detail::ToAbi(op_);
    spec.scope = detail::ToAbi(scope_.prefix_);
    spec.name = detail::ToAbi(scope_.op_name_);
    spec.device = detail::ToAbi(scope_.device_);
    spec.num_arguments = static_cast<int32_t>(argument_sizes_.size());
    spec.num_attrs = static_cast<int32_t>(attrs.size());
    spec.num_control_inputs = static_cast<int32_t>(scope_.control_inputs_.size());
    spec.argument_sizes = argument_sizes_.data();
    spec.inputs = inputs_.data();
    spec.attrs = attrs.data();
    spec.control_inputs = scope_.control_inputs_.data();
    const OF_Operation* added = nullptr;
    scope_.UpdateStatus(
        Status::Adopt(OF_GraphAddOperation(scope_.graph().handle(), &spec, &added)));
    return Operation(added);
  }

  // Adds a Const node. ops::Const is the usual spelling.
  static Output Constant(const Scope& scope, const Literal& value) {
    scope.UpdateStatus(value.status());
    return NodeBuilder(scope, "Const")
        .Attr("value", value.tensor())
        .Attr("dtype", value.tensor().dtype())
        .Finish()
        .output(0);
  }

 private:
  Scope scope_;
  std::string op_;
  std::vector<int32_t> argument_sizes_;
  std::vector<OF_Output> inputs_;
  AttrList attrs_;
};

namespace ops {

// Adds a constant to the graph, as in Const(scope, {3, 2}) or Const<int64>(scope, {3, 2}).
inline Output Const(const Scope& scope, const Literal& value) {
  return NodeBuilder::Constant(scope, value);
}
template <typename T>
Output Const(const Scope& scope, const Literal& value) {
  return Const(scope, value.As<T>());
}

}  // namespace ops
}  // namespace opforge

#endif  // OPFORGE_CC_NODE_BUILDER_H_

// BoundOp: one use of an op, with every attr decided and every type checked.

#ifndef OPFORGE_FRAMEWORK_HOST_BOUND_OP_H_
#define OPFORGE_FRAMEWORK_HOST_BOUND_OP_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "framework/host/registry/op.h"
#include "opforge/base/attr_value.h"
#include "opforge/base/signature.h"
#include "opforge/base/span.h"
#include "opforge/base/status.h"
#include "opforge/plugin_abi.h"

namespace opforge::host {

using detail::Signature;

// Immutable. It is the OF_Node that a plugin's callbacks get.
class BoundOp : public OF_Node {
 public:
  static constexpr int32_t kMaxTensors = 1 << 20;  // Inputs, or outputs.

  // The tensors [begin, end) of one argument.
  struct Range {
    int32_t size() const { return end - begin; }
    int32_t begin;
    int32_t end;
  };

  // `node_name` is empty for a call with no graph.
  static Status Bind(std::shared_ptr<const Op> op, std::string node_name, Signature signature,
                     std::shared_ptr<const BoundOp>* bound);

  // Binds another version of the op in the same way. An attr that it lacks is dropped if it had its
  // default value here.
  Status Rebind(std::shared_ptr<const Op> other, std::shared_ptr<const BoundOp>* bound) const;

  static const BoundOp& FromAbi(const OF_Node* node) { return *static_cast<const BoundOp*>(node); }

  BoundOp(const BoundOp&) = delete;
  BoundOp& operator=(const BoundOp&) = delete;

  const std::shared_ptr<const Op>& registered() const { return registered_; }
  const OpDef& def() const { return registered_->def(); }
  const std::string& node_name() const { return node_name_; }

  // By index into def().attrs.
  const AttrValue& attr(int index) const { return attrs_[index]; }
  // Null if there is none. Finds notes too.
  const AttrValue* FindAttr(std::string_view attr_name) const;
  const AttrList& notes() const { return notes_; }

  // What binds the op in the same way again. It has every attr.
  Signature signature() const;

  DataType input_type(int index) const { return types_[index]; }
  DataType output_type(int index) const { return types_[num_inputs + index]; }

  // By index into def().inputs or def().outputs.
  Range input_range(int argument) const { return ranges_[argument]; }
  Range output_range(int argument) const { return ranges_[def().inputs.size() + argument]; }

  // The argument that a tensor belongs to, and its name in messages, as in "values[2]".
  const ArgDef& input_argument(int index) const { return def().inputs[ArgumentOf(false, index)]; }
  const ArgDef& output_argument(int index) const { return def().outputs[ArgumentOf(true, index)]; }
  std::string InputName(int index) const { return TensorName(false, index); }
  std::string OutputName(int index) const { return TensorName(true, index); }

  bool changes_variables() const {
    const std::vector<ArgDef>& arguments = def().inputs;
    return std::any_of(arguments.begin(), arguments.end(),
                       [](const ArgDef& a) { return a.is_ref; });
  }

  // Puts `NearestK (node "knn_1"): ` before a failure's message.
  Status Blame(const Status& status) const;

  // OF_Host's functions on nodes.
  Status FindAttr(std::string_view attr_name, int32_t kind, bool is_list,
                  const OF_AttrValue** value) const;
  Status FindArgument(bool is_output, std::string_view argument_name, Range* range) const;

 private:
  class Binder;

  BoundOp(std::shared_ptr<const Op> op, std::string node_name);

  int ArgumentOf(bool is_output, int index) const;
  std::string TensorName(bool is_output, int index) const;

  std::shared_ptr<const Op> registered_;
  std::vector<DataType> types_;  // Of the inputs, then of the outputs.
  std::vector<Range> ranges_;    // Likewise.
  std::vector<AttrValue> attrs_;
  AttrList notes_;
  std::string node_name_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_BOUND_OP_H_

// BoundOp: one use of an op, with every attr decided and every type checked.

#ifndef OPFORGE_FRAMEWORK_HOST_BOUND_OP_H_
#define OPFORGE_FRAMEWORK_HOST_BOUND_OP_H_

#include <algorithm>
#include <atomic>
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

// A BoundOp is immutable. Its inputs are the tensors that a caller gives: an omitted optional input
// has no tensor, and a random op may have its seed as an extra input. A plugin's callbacks get
// declared() instead.
class BoundOp : public OF_Node {
 public:
  static constexpr int32_t kMaxTensors = 1 << 20;  // The limit on inputs, and also on outputs.

  // The tensors [begin, end) of one argument.
  struct Range {
    int32_t size() const { return end - begin; }
    int32_t begin;
    int32_t end;
  };

  // `node_name` is empty for a call with no graph.
  static Status Bind(std::shared_ptr<const Op> op, std::string node_name, Signature signature,
                     std::shared_ptr<const BoundOp>* bound);

  // Binds another version of the op in the same way. An attr that the other version lacks is
  // dropped if it has its default value here.
  Status Rebind(std::shared_ptr<const Op> other, std::shared_ptr<const BoundOp>* bound) const;

  static const BoundOp& FromAbi(const OF_Node* node) { return *static_cast<const BoundOp*>(node); }

  BoundOp(const BoundOp&) = delete;
  BoundOp& operator=(const BoundOp&) = delete;

  const std::shared_ptr<const Op>& registered() const { return registered_; }
  const OpDef& def() const { return registered_->def(); }
  const std::string& node_name() const { return node_name_; }

  // Returns this use as its plugin sees it: each omitted input keeps its index, with the type
  // DT_INVALID, and there is no seed. For most uses the result is this object itself.
  const BoundOp& declared() const { return declared_ != nullptr ? *declared_ : *this; }
  // Converts an input index of declared() to this object's index, or -1 if the input is left out.
  int GivenInput(int declared_index) const;
  // Whether the last input is the seed of a random op: two int32 numbers.
  bool has_seed() const { return has_seed_; }

  // The number of outputs that come before the new values of mutable inputs.
  int num_results() const { return num_results_; }
  // Returns the index of the mutable input whose new value is this output.
  int MutatedInput(int output) const;

  // Returns an attr's value, by its index in def().attrs.
  const AttrValue& attr(int index) const { return attrs_[index]; }
  // Returns the attr or the note with this name, or null if there is none.
  const AttrValue* FindAttr(std::string_view attr_name) const;
  const AttrList& notes() const { return notes_; }

  // The attrs that have been read through OF_Host.find_attr, as the sum of their AttrBit.
  uint64_t attrs_read() const { return attrs_read_.load(std::memory_order_relaxed); }
  // Returns an attr's bit in such a sum. Attrs from the 64th on share the last bit.
  static uint64_t AttrBit(int index) { return uint64_t{1} << std::min(index, 63); }

  // Returns a signature, with every attr, that binds the op in the same way again.
  Signature signature() const;

  DataType input_type(int index) const { return types_[index]; }
  DataType output_type(int index) const { return types_[num_inputs + index]; }

  // Return an argument's tensors, by its index in def().inputs or def().outputs.
  Range input_range(int argument) const { return ranges_[argument]; }
  Range output_range(int argument) const { return ranges_[def().inputs.size() + argument]; }

  // The argument that a tensor belongs to, and its name in messages, as in "values[2]".
  const ArgDef& input_argument(int index) const;
  const ArgDef& output_argument(int index) const { return def().outputs[ArgumentOf(true, index)]; }
  std::string InputName(int index) const {
    return IsSeed(index) ? input_argument(index).name : TensorName(false, index);
  }
  bool IsSeed(int index) const { return has_seed_ && index == num_inputs - 1; }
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

  void PointAtTypes();
  std::unique_ptr<const BoundOp> MakeDeclared() const;
  int ArgumentOf(bool is_output, int index) const;
  std::string TensorName(bool is_output, int index) const;

  std::shared_ptr<const Op> registered_;
  std::vector<DataType> types_;  // The inputs' types, then the outputs'.
  std::vector<Range> ranges_;    // The inputs' ranges, then the outputs'.
  std::vector<AttrValue> attrs_;
  AttrList notes_;
  std::string node_name_;
  std::unique_ptr<const BoundOp> declared_;
  mutable std::atomic<uint64_t> attrs_read_ = 0;
  int32_t num_results_ = 0;
  bool has_seed_ = false;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_BOUND_OP_H_

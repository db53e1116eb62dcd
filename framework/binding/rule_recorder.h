// RuleRecorder: what the traces of a gradient function and of a forward rule share. It is the frame
// that the plugin's function gets, and it records the ops that the function emits.

#ifndef OPFORGE_FRAMEWORK_BINDING_RULE_RECORDER_H_
#define OPFORGE_FRAMEWORK_BINDING_RULE_RECORDER_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "framework/binding/gradient_trace.h"
#include "framework/binding/shape_inference.h"
#include "framework/host/bound_op.h"
#include "framework/host/gradient_frame.h"
#include "framework/host/registry/registry.h"

namespace opforge::binding {

// Values are numbered as they are made: the node's inputs, its outputs, the values that the derived
// class makes in its constructor, and then the outputs of the emitted ops.
class RuleRecorder : public host::GradientFrame {
 public:
  Status EmitOp(std::string_view name, Span<OF_Values> arguments, AttrList attrs,
                bool inherit_attrs, OF_Values* results) final;
  Status EmitConstant(const Tensor& tensor, const OF_Value** value) final;

  // Calls the rule, and gives the steps that its results need, numbered with no gaps.
  Status Trace(GradientTrace* trace);

 protected:
  // The arguments must outlive the recorder.
  RuleRecorder(const host::Snapshot& ops, const host::BoundOp& bound,
               const host::Registered<host::GradientDef>& rule, Span<KnownInput> known_inputs,
               Span<PartialTensorShape> output_shapes);
  ~RuleRecorder() = default;

  const host::BoundOp& bound() const { return bound_; }

  // Makes a value with the type and the shape of the value with this number.
  const OF_Value* NewValueLike(int32_t number);

  // Spreads one item per given input over the declared inputs. An omitted input gets Item().
  template <typename Item>
  std::vector<Item> AsDeclared(Span<Item> given) const {
    std::vector<Item> declared(bound_.declared().num_inputs);
    for (int i = 0; i < bound_.declared().num_inputs; ++i) {
      if (bound_.GivenInput(i) >= 0) declared[i] = given[bound_.GivenInput(i)];
    }
    return declared;
  }

  // Records the rule's results. Result i is null, or is the `kind`, such as "gradient", of the
  // tensor numbered `first` + i, and must have that tensor's type and shape.
  Status SetResults(Span<const OF_Value*> results, int32_t first, std::string_view kind);

  // Whether any emitted op reads the value.
  bool IsRead(const OF_Value* value) const;

 private:
  struct Value : OF_Value {
    KnownInput known;
  };

  struct Emitted {
    GradientTrace::Step step;
    std::vector<const OF_Value*> outputs;
    size_t first_output = 0;
    bool is_needed = false;
  };

  const OF_Value* NewValue(DataType dtype, KnownInput known);
  int32_t NumberOf(const OF_Value* value) const;
  void KeepNeededSteps(size_t num_given, GradientTrace* trace);

  const host::Snapshot& ops_;
  const host::BoundOp& bound_;
  const host::Registered<host::GradientDef>& rule_;
  std::deque<Value> values_;  // By number.
  std::unordered_map<const OF_Value*, int32_t> numbers_;
  std::vector<const OF_Value*> inputs_;  // Null for an input that is left out.
  std::vector<const OF_Value*> outputs_;
  std::deque<Emitted> emitted_;
  std::optional<std::vector<int32_t>> results_;
};

}  // namespace opforge::binding

#endif  // OPFORGE_FRAMEWORK_BINDING_RULE_RECORDER_H_

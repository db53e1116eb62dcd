#include "framework/host/function/derivative_rules.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "framework/host/bound_op.h"
#include "framework/host/gradient_frame.h"
#include "opforge/base/exception.h"

namespace opforge::host {
namespace {

// A tensor for each variable, or for each result. Null stands for zeros.
using Values = std::vector<const OF_Value*>;

bool AreZeros(const Values& values) {
  return std::all_of(values.begin(), values.end(), [](const OF_Value* v) { return v == nullptr; });
}

// One use of an op of the family, at the node's own inputs. It is linear in each of its directions
// and in its gradients.
struct Use {
  std::vector<Values> directions;
  Values gradients;          // Empty unless the use is in reverse mode.
  std::vector<bool> wanted;  // In reverse mode, whether each variable's gradient is wanted.

  Derivative derivative() const {
    return {static_cast<int>(directions.size()), !gradients.empty()};
  }
};

class Rule {
 public:
  Rule(const FamilyMember& member, OF_GradientFrame* frame)
      : family_(*member.family),
        derivative_(member.derivative),
        frame_(GradientFrame::FromAbi(frame)),
        node_(BoundOp::FromAbi(frame->node)),
        own_(UseOf(frame->inputs)) {}

  // Let D(t...) be the derivative in the directions t, and G(g; t...) the gradient of its product
  // with g. The rules below follow because D is linear and symmetric in its directions.
  Status Gradient() {
    Values found(node_.num_inputs);
    const Values arriving = Pick(frame_.output_gradients, OutputPlaces());
    // The scalar to differentiate is the product of `whole.gradients` with D(whole.directions).
    Use whole = own_;
    if (derivative_.is_reverse) {
      whole.directions.push_back(arriving);
      Place(Emit({whole.directions, {}, {}}), GradientPlaces(), &found);
    } else {
      whole.gradients = arriving;
    }
    EmitGradients(whole, family_.variables(), &found);
    for (int direction = 0; direction < derivative_.order; ++direction) {
      Use others = whole;
      others.directions.erase(others.directions.begin() + direction);
      EmitGradients(others, TangentPlaces(direction), &found);
    }
    return frame_.ReturnGradients(found);
  }

  // Applies the product rule: one term for the variables' tangents, and one for each linear input's
  // tangent.
  Status Tangent() {
    const Use changes = UseOf(frame_.input_tangents);
    Use term = own_;
    term.directions.push_back(Pick(frame_.input_tangents, family_.variables()));
    Values sum = Emit(term);
    for (int direction = 0; direction < derivative_.order; ++direction) {
      term = own_;
      term.directions[direction] = changes.directions[direction];
      Add(Emit(term), &sum);
    }
    if (derivative_.is_reverse) Add(Emit({own_.directions, changes.gradients, own_.wanted}), &sum);
    Values found(node_.num_outputs);
    Place(sum, OutputPlaces(), &found);
    return frame_.ReturnGradients(found);
  }

 private:
  // Indices of the node's inputs or outputs, or -1 where it has none.
  using Places = std::vector<int>;

  static Places Consecutive(int first, size_t count) {
    Places places(count);
    for (int& place : places) place = first++;
    return places;
  }

  Places TangentPlaces(int direction) const {
    return Consecutive(family_.TangentInput(direction, 0), family_.variables().size());
  }
  Places GradientPlaces() const {
    return Consecutive(family_.GradientInput(derivative_, 0), family_.results().size());
  }
  Places OutputPlaces() const {
    return derivative_.is_value() ? family_.results() : FirstOutputs(node_.def().outputs.size());
  }
  Places FirstOutputs(size_t arguments) const {
    Places places;
    for (int i = 0; i < static_cast<int>(arguments); ++i) {
      places.push_back(node_.output_range(i).size() == 0 ? -1 : node_.output_range(i).begin);
    }
    return places;
  }

  static Values Pick(const OF_Value* const* values, const Places& places) {
    Values picked;
    for (const int place : places) picked.push_back(place < 0 ? nullptr : values[place]);
    return picked;
  }

  static void Place(const Values& values, const Places& places, Values* all) {
    for (size_t i = 0; i < places.size(); ++i) {
      if (places[i] >= 0) (*all)[places[i]] = values[i];
    }
  }

  bool IsNeeded(int input) const { return frame_.needs_gradient[input] != 0; }

  // Returns the node's own use, with `inputs` in place of its linear inputs.
  Use UseOf(const OF_Value* const* inputs) const {
    Use use;
    for (int direction = 0; direction < derivative_.order; ++direction) {
      use.directions.push_back(Pick(inputs, TangentPlaces(direction)));
    }
    if (!derivative_.is_reverse) return use;
    use.gradients = Pick(inputs, GradientPlaces());
    for (const int place : OutputPlaces()) use.wanted.push_back(place >= 0);
    return use;
  }

  // Emits a reverse-mode use, and assigns its results to those of `inputs` that need a gradient.
  void EmitGradients(Use use, const Places& inputs, Values* found) {
    use.wanted.clear();
    for (size_t v = 0; v < inputs.size(); ++v) {
      // The tangent of a variable that is left out has no effect.
      use.wanted.push_back(IsNeeded(inputs[v]) && frame_.inputs[family_.variables()[v]] != nullptr);
    }
    if (std::count(use.wanted.begin(), use.wanted.end(), true) == 0) return;
    Place(Emit(use), inputs, found);
  }

  // Returns a value for each variable if the use is in reverse mode, and else for each result.
  Values Emit(const Use& use) {
    const Derivative derivative = use.derivative();
    Values outputs((derivative.is_reverse ? family_.variables() : family_.results()).size());
    std::vector<Values> linear = use.directions;
    if (derivative.is_reverse) linear.push_back(use.gradients);
    if (std::any_of(linear.begin(), linear.end(), AreZeros)) return outputs;

    Values inputs(frame_.inputs, frame_.inputs + family_.op().inputs.size());
    for (const Values& values : linear) inputs.insert(inputs.end(), values.begin(), values.end());
    AttrList attrs;
    for (int v = 0; family_.has_choice() && v < static_cast<int>(use.wanted.size()); ++v) {
      attrs.emplace_back(family_.WantsName(v), use.wanted[v] ? 1 : 0);
    }
    const OF_Value* const* next = Apply(family_.NameOf(derivative), inputs, std::move(attrs));
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!derivative.is_reverse || use.wanted[i]) outputs[i] = *next++;
    }
    return outputs;
  }

  void Add(const Values& terms, Values* sums) {
    for (size_t i = 0; i < terms.size(); ++i) {
      const OF_Value*& sum = (*sums)[i];
      if (terms[i] != nullptr) sum = sum == nullptr ? terms[i] : *Apply("AddV2", {sum, terms[i]});
    }
  }

  // Returns the op's output tensors.
  const OF_Value* const* Apply(const std::string& op, const Values& inputs, AttrList attrs = {}) {
    std::vector<OF_Values> arguments;
    for (const OF_Value* const& input : inputs) arguments.push_back({&input, 1});
    OF_Values outputs = {};
    detail::ThrowIfFailed(frame_.EmitOp(op, arguments, std::move(attrs), true, &outputs).Release());
    return outputs.values;
  }

  const OpFamily& family_;
  const Derivative derivative_;
  GradientFrame& frame_;
  const BoundOp& node_;
  const Use own_;
};

}  // namespace

OF_Status* EmitFunctionGradient(void* member, OF_GradientFrame* frame) {
  return detail::Guard([&] { return Rule(*static_cast<FamilyMember*>(member), frame).Gradient(); });
}

OF_Status* EmitFunctionTangent(void* member, OF_GradientFrame* frame) {
  return detail::Guard([&] { return Rule(*static_cast<FamilyMember*>(member), frame).Tangent(); });
}

}  // namespace opforge::host

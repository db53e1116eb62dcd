// Both sides differentiate one number: the sum of the outputs' numbers, each times a weight. A
// complex element is its two parts, which is also the convention for its gradient.

#include "checker/gradient.h"

#include <cmath>
#include <valarray>

#include "checker/in_graph.h"
#include "checker/random.h"
#include "checker/verdict.h"
#include "opforge/cc/gradients.h"
#include "opforge/cc/node_builder.h"
#include "opforge/cc/session.h"

namespace opforge::check {
namespace {

constexpr int64_t kMostElements = 512;
constexpr int64_t kSamples = 6;  // Of each input's numbers.
constexpr Number kWideStep = 0x1p-7;
constexpr Number kFineStep = 0x1p-12;  // For doubles.

using Numbers = std::valarray<Number>;

bool IsDifferentiable(const Tensor& tensor) { return DataTypeIsDifferentiable(tensor.dtype()); }

// The numeric side.
class Differences {
 public:
  Differences(const Case& call, const Execution& forward) : call_(call) {
    Random random(0);
    for (const Tensor& input : call.inputs) {
      if (IsDifferentiable(input)) epsilon_ = std::max(epsilon_, Epsilon(input.dtype()));
    }
    for (const auto& [name, value] : forward.results) {
      Tensor& weight = weights_.emplace_back();
      if (!IsDifferentiable(value)) continue;
      epsilon_ = std::max(epsilon_, Epsilon(value.dtype()));
      weight = Tensor(value.dtype(), value.shape());
      for (int64_t i = 0; i < CountNumbers(weight); ++i) {
        SetNumber(&weight, i, random.Between(4, 12) / (random.Percent(25) ? -8.0L : 8.0L));
        magnitude_ += std::fabs(NumberAt(value, i));
      }
    }
    terms_ = Terms(forward);
  }

  bool can_judge() const {
    return terms_.size() != 0 && epsilon_ <= Epsilon(DT_FLOAT) && std::isfinite(terms_.sum());
  }
  // One for each output. It holds nothing where the output has no gradient.
  const std::vector<Tensor>& weights() const { return weights_; }

  // The slope, if it is clear and `claimed` is not it. At a kink anything between the slopes on its
  // two sides is right, and where two steps disagree nothing is clear.
  std::optional<Number> Refute(size_t input, int64_t index, Number claimed) const {
    const bool is_double = epsilon_ < Epsilon(DT_FLOAT);
    const Number step = is_double ? kFineStep : kWideStep;
    Number means[2], miss = 0;
    for (const int i : {0, 1}) {
      const Number h = step / (1 + 2 * i);
      const Numbers left = Slopes(input, index, -h), right = Slopes(input, index, h);
      means[i] = (left.sum() + right.sum()) / 2;
      if (!std::isfinite(means[i])) return std::nullopt;
      // Term by term, as the kinks of two outputs may cancel in their sum.
      const Number tolerance = std::abs(right - left).sum() + 8 * epsilon_ * (magnitude_ + 1) / h +
                               (is_double ? 1e-4 : 5e-3) * (std::fabs(means[i]) + 0.1);
      miss = std::fabs(claimed - means[i]);
      if (miss <= tolerance) return std::nullopt;
    }
    const Number scale = std::isfinite(miss) ? miss : std::fabs(means[1]) + 1;
    return 8 * std::fabs(means[0] - means[1]) < scale ? std::optional(means[1]) : std::nullopt;
  }

 private:
  // Of the sum, after a first that is 0. Empty if the run has failed, or has given other shapes.
  Numbers Terms(const Execution& execution) const {
    if (!execution.status.ok()) return {};
    std::vector<Number> terms = {0};
    for (size_t i = 0; i < weights_.size(); ++i) {
      const Tensor& value = execution.results[i].value;
      if (!IsDifferentiable(value)) continue;
      if (!value.IsSameSize(weights_[i])) return {};
      for (int64_t at = 0, count = CountNumbers(value); at < count; ++at)
        terms.push_back(NumberAt(weights_[i], at) * NumberAt(value, at));
    }
    return Numbers(terms.data(), terms.size());
  }

  // Of each term. NaNs if there are none at the moved input.
  Numbers Slopes(size_t input, int64_t index, Number step) const {
    Case moved = call_;
    const Number from = NumberAt(call_.inputs[input], index);
    moved.inputs[input] = WithNumber(call_.inputs[input], index, from + step);
    const Numbers terms = Terms(Execute(moved));
    if (terms.size() != terms_.size()) return Numbers(NAN, terms_.size());
    return (terms - terms_) / (NumberAt(moved.inputs[input], index) - from);
  }

  const Case& call_;
  std::vector<Tensor> weights_;
  double epsilon_ = 0;
  Number magnitude_ = 0;
  Numbers terms_;
};

// Gives each input's gradient, which holds nothing where there is none. Gradient functions often
// have one way for sizes that are known, and another for those that are not.
Status Differentiate(const Case& call, const std::vector<Tensor>& weights, bool knows_sizes,
                     std::vector<Tensor>* gradients) {
  const Scope scope = Scope::NewRootScope();
  std::vector<Feed> feeds;
  const auto add = [&](const Tensor& value) {
    if (!IsDifferentiable(value)) return ops::Const(scope, value);
    const TensorShape shape = knows_sizes ? value.shape() : TensorShape(Sizes(value.dims(), -1));
    const Output placeholder = AddPlaceholder(scope, value.dtype(), shape);
    feeds.emplace_back(placeholder, value);
    return placeholder;
  };
  OutputList inputs, xs, ys;
  for (const Tensor& value : call.inputs) {
    inputs.push_back(add(value));
    if (IsDifferentiable(value)) xs.push_back(inputs.back());
  }
  const Operation node = AddCall(scope, call, inputs);
  if (!scope.ok()) return errors::Unimplemented("the shape function needs to know more");
  GradientOptions options;
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (!IsDifferentiable(weights[i])) continue;
    ys.push_back(node.output(i));
    options.grad_ys.push_back(add(weights[i]));
  }
  const OutputList found = AddGradients(scope, ys, xs, options);

  std::vector<Fetch> fetches;
  for (const Output gradient : found) {
    if (gradient.valid()) fetches.push_back(gradient);
  }
  Session session({"", "inline", 1});
  std::vector<Tensor> values;
  OPFORGE_RETURN_IF_ERROR(session.Create(scope));
  if (!fetches.empty()) OPFORGE_RETURN_IF_ERROR(session.Run(feeds, fetches, {}, &values));
  auto gradient = found.begin();
  auto value = values.begin();
  for (const Tensor& input : call.inputs)
    gradients->push_back(IsDifferentiable(input) && gradient++->valid() ? *value++ : Tensor());
  return OkStatus();
}

// Gives what is wrong with one input's gradient, or "".
std::string Judge(const Differences& differences, const Tensor& value, size_t input,
                  const Tensor& gradient) {
  if (!gradient.IsSameSize(value))
    return StrCat("has shape ", gradient.shape(), ", but the input has shape ", value.shape());
  const int64_t count = CountNumbers(value), samples = std::min(count, kSamples);
  for (int64_t sample = 0; sample < samples; ++sample) {
    const int64_t index = sample * (count - 1) / std::max<int64_t>(samples - 1, 1);
    const Number claimed = NumberAt(gradient, index);
    BeginStep("the kernel");
    const std::optional<Number> slope = differences.Refute(input, index, claimed);
    if (!slope) continue;
    const bool is_complex = DataTypeIsComplex(value.dtype());
    return StrCat("is ", claimed,
                  !is_complex ? ""
                  : index % 2 ? " in its imaginary part"
                              : " in its real part",
                  value.dims() == 0 ? "" : " at " + PlaceOf(value, is_complex ? index / 2 : index),
                  ", but finite differences give ", *slope);
  }
  return "";
}

// An author may give an input no gradient on purpose, so that is no finding.
void NoteIfNeeded(const Differences& differences, const Case& call, size_t input) {
  const Tensor& value = call.inputs[input];
  if (!IsDifferentiable(value)) return;
  tell::Compared("gradient");
  if (Judge(differences, value, input, Filled(value.dtype(), SizesOf(value), {0})).empty()) return;
  tell::Noted(StrCat("Its gradient gives nothing for '", detail::View(call.ArgumentOf(input).name),
                     "', though the outputs depend on it."));
}

}  // namespace

void CheckGradient(const Case& call, const Execution& forward) {
  const auto has_gradient = [](const Result& result) { return IsDifferentiable(result.value); };
  const auto is_large = [](const Result& result) {
    return result.value.NumElements() > kMostElements;
  };
  const std::vector<Result>& results = forward.results;
  if (!call.subject->has_gradient || call.subject->has_ref() ||
      call.CountElements() > kMostElements || !call.FloatsAreWithin(4 * kWideStep, 16) ||
      std::none_of(call.inputs.begin(), call.inputs.end(), IsDifferentiable) ||
      std::none_of(results.begin(), results.end(), has_gradient) ||
      std::any_of(results.begin(), results.end(), is_large)) {
    return;
  }
  const Differences differences(call, forward);
  if (!differences.can_judge()) return;

  std::vector<Tensor> judged(call.inputs.size());
  for (const bool knows_sizes : {true, false}) {
    const char* how = knows_sizes ? "" : ", in a graph with unknown sizes,";
    BeginStep(StrCat("the gradient", how));
    std::vector<Tensor> gradients;
    const Status status = Differentiate(call, differences.weights(), knows_sizes, &gradients);
    if (errors::IsUnimplemented(status) || errors::IsResourceExhausted(status)) return;
    if (!status.ok()) {
      return tell::Found(Kind::kWrongGradient, "",
                         StrCat("the gradient", how, " fails: ", status.message()));
    }
    for (size_t i = 0; i < gradients.size(); ++i) {
      const Tensor earlier = std::exchange(judged[i], gradients[i]);
      if (gradients[i].dtype() == DT_INVALID) {
        if (knows_sizes) NoteIfNeeded(differences, call, i);
        continue;
      }
      if (earlier.dtype() != DT_INVALID && earlier.IsSameSize(gradients[i]) &&
          earlier.tensor_data() == gradients[i].tensor_data()) {
        continue;
      }
      tell::Compared("gradient");
      const std::string fault = Judge(differences, call.inputs[i], i, gradients[i]);
      if (fault.empty()) continue;
      return tell::Found(Kind::kWrongGradient, call.InputName(i),
                         StrCat("the gradient for '", call.InputName(i), "'", how, " ", fault));
    }
  }
}

}  // namespace opforge::check

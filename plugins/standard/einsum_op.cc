// Einsum: sums of products over labelled axes, by way of Sum and BatchMatMulV2.

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/element_types.h"
#include "plugins/standard/equation/equation.h"

namespace opforge::standard {
namespace {

// A label for each axis. The axes of an ellipsis are labelled kLastOfEllipsis, and upwards from
// there towards the front, so that those which broadcast together share a label.
using Labels = std::u16string;
constexpr char16_t kLastOfEllipsis = 256;

bool Has(const Labels& labels, char16_t label) { return labels.find(label) != Labels::npos; }

Labels Expand(const std::string& term, int ellipsis_rank) {
  Labels labels;
  for (const char c : term) {
    if (c != Equation::kEllipsis) labels += static_cast<char16_t>(c);
    for (int i = ellipsis_rank; c == Equation::kEllipsis && i-- > 0;)
      labels += static_cast<char16_t>(kLastOfEllipsis + i);
  }
  return labels;
}

// An equation on inputs of known ranks. A size may be -1, for unknown.
struct Axes {
  Status Bind(const Equation& equation, const std::vector<TensorShape>& shapes) {
    int ellipsis_rank = 0;
    for (size_t i = 0; i < shapes.size(); ++i) {
      const std::string& term = equation.inputs[i];
      const bool has_ellipsis = term.find(Equation::kEllipsis) != std::string::npos;
      const int named = static_cast<int>(term.size()) - (has_ellipsis ? 1 : 0);
      if (shapes[i].dims() < named || (shapes[i].dims() > named && !has_ellipsis)) {
        return errors::InvalidArgument("inputs[", i, "] must have rank ", named,
                                       has_ellipsis ? " or more" : "", " for equation '",
                                       equation.Text(), "', but has shape ", shapes[i]);
      }
      ellipsis_rank = std::max(ellipsis_rank, shapes[i].dims() - named);
      inputs.push_back(Expand(term, shapes[i].dims() - named));
      for (int d = 0; d < shapes[i].dims(); ++d) {
        if (Merge(inputs[i][d], shapes[i].dim_size(d))) continue;
        return errors::InvalidArgument("inputs[", i, "] has shape ", shapes[i], ", but equation '",
                                       equation.Text(), "' needs its dimension ", d, " to be ",
                                       sizes[inputs[i][d]]);
      }
    }
    output = Expand(equation.output, ellipsis_rank);
    if (ellipsis_rank == 0 || Has(output, kLastOfEllipsis)) return OkStatus();
    return errors::InvalidArgument("the output of equation '", equation.Text(), "' needs a '...'");
  }

  bool Merge(char16_t label, int64_t size) {
    int64_t& known = sizes.try_emplace(label, size).first->second;
    const bool broadcasts = label >= kLastOfEllipsis;
    if (broadcasts && size == 1) return true;
    if (known < 0 || (broadcasts && known == 1)) known = size;
    return size < 0 || size == known;
  }

  TensorShape ShapeOf(const Labels& labels) const {
    TensorShape shape;
    for (const char16_t label : labels) shape.AddDim(sizes.at(label));
    return shape;
  }

  std::vector<Labels> inputs;
  Labels output;
  std::map<char16_t, int64_t> sizes;
};

REGISTER_OP("Einsum")
    .Input("inputs: N * T")
    .Output("output: T")
    .Attr("equation: string")
    .Attr("N: int >= 1")
    .Attr(Floats::With<int32, int64>::Attr("T"))
    .SetShapeFn([](InferenceContext* c) {
      Equation equation;
      OPFORGE_RETURN_IF_ERROR(equation.Read(*c));
      std::vector<TensorShape> shapes;
      for (int i = 0; i < c->num_inputs(); ++i) {
        ShapeHandle shape = c->input(i);
        if (!c->RankKnown(shape)) {
          if (equation.inputs[i].find(Equation::kEllipsis) != std::string::npos) return OkStatus();
          shape = c->UnknownShapeOfRank(static_cast<int64_t>(equation.inputs[i].size()));
        }
        shapes.push_back(c->ToPartialTensorShape(shape));
      }
      Axes axes;
      OPFORGE_RETURN_IF_ERROR(axes.Bind(equation, shapes));
      return SetOutputShape(c, c->MakeShape(axes.ShapeOf(axes.output).dim_sizes()));
    })
    .Doc(R"doc(
Multiplies one or two tensors whose axes have labels, and sums over the labels that the output lacks.

equation: The labels, as in 'ij,jk->ik'. A label that is repeated in a term stands for a diagonal,
  and '...' for any further axes, which broadcast.
)doc");

// Computes an Einsum whose inputs all have elements.
class Contraction {
 public:
  Contraction(OpKernelContext* context, const Axes& axes) : context_(context), axes_(axes) {}

  Status Run() const {
    Operand result = {context_->input(0), axes_.inputs[0]};
    if (context_->num_inputs() == 2) {
      Operand other = {context_->input(1), axes_.inputs[1]};
      // The product lists the first operand's labels first, which may spare a transpose.
      const Labels& output = axes_.output;
      if (!output.empty() && !Has(other.labels, output.back())) std::swap(result, other);
      OPFORGE_RETURN_IF_ERROR(Multiply(std::move(result), std::move(other), &result));
    }
    const Labels kept = Those(axes_.output, [](char16_t /*label*/) { return true; });
    OPFORGE_RETURN_IF_ERROR(Arrange(kept, &result));
    if (kept == axes_.output) {
      context_->set_output(0, result.tensor);
      return OkStatus();
    }
    Tensor* output = nullptr;
    OPFORGE_RETURN_IF_ERROR(AllocateZeros(context_, axes_.ShapeOf(axes_.output), &output));
    CopyBlock(context_, result.tensor.shape(), Window(result.tensor),
              View({*output, axes_.output}, kept));
    return OkStatus();
  }

 private:
  struct Operand {
    Tensor tensor;
    Labels labels;
  };

  // Returns the labels that pass the test, each once.
  template <typename Test>
  static Labels Those(const Labels& labels, Test test) {
    Labels chosen;
    for (const char16_t label : labels) {
      if (!Has(chosen, label) && test(label)) chosen += label;
    }
    return chosen;
  }

  // Returns a window whose axes have these labels. It repeats the operand where that broadcasts.
  static Window View(const Operand& operand, const Labels& order) {
    Window window(operand.tensor);
    const Integers steps = std::exchange(window.steps, Integers(order.size()));
    for (int d = 0; d < operand.tensor.dims(); ++d) {
      if (operand.tensor.dim_size(d) > 1) window.steps[order.find(operand.labels[d])] += steps[d];
    }
    return window;
  }

  // Gives the operand these labels in this order, and sums over its others.
  Status Arrange(const Labels& wanted, Operand* operand) const {
    const Labels summed = Those(operand->labels, [&](char16_t l) { return !Has(wanted, l); });
    const Labels order = wanted + summed;
    TensorShape shape = axes_.ShapeOf(order);
    Tensor tensor = operand->tensor;
    if (order != operand->labels || shape != tensor.shape()) {
      OPFORGE_RETURN_IF_ERROR(context_->allocate_temp(tensor.dtype(), shape, &tensor));
      CopyBlock(context_, shape, View(*operand, order), Window(tensor));
    }
    *operand = {tensor, wanted};
    if (summed.empty()) return OkStatus();
    Tensor axes(DT_INT32, {summed.size()});
    for (size_t i = 0; i < summed.size(); ++i) axes.vec<int32>()(i) = -1 - static_cast<int32>(i);
    std::vector<Tensor> sum;
    OPFORGE_RETURN_IF_ERROR(context_->Call("Sum", {tensor, axes}, {}, &sum));
    operand->tensor = sum[0];
    return OkStatus();
  }

  // Makes the operand a batch of matrices. If it holds their transposes, it stays as it is.
  Status ToMatrices(const Labels& batch, Labels rows, Labels columns, Operand* operand,
                    bool* is_transposed) const {
    *is_transposed = operand->labels == batch + columns + rows;
    if (*is_transposed) std::swap(rows, columns);
    OPFORGE_RETURN_IF_ERROR(Arrange(batch + rows + columns, operand));
    const auto size = [&](const Labels& labels) { return axes_.ShapeOf(labels).num_elements(); };
    operand->tensor.CopyFrom(operand->tensor, {size(batch), size(rows), size(columns)});
    return OkStatus();
  }

  Status Multiply(Operand a, Operand b, Operand* product) const {
    const Labels& output = axes_.output;
    const Labels batch =
        Those(output, [&](char16_t l) { return Has(a.labels, l) && Has(b.labels, l); });
    const Labels rows = Those(output, [&](char16_t l) { return !Has(b.labels, l); });
    const Labels columns = Those(output, [&](char16_t l) { return !Has(a.labels, l); });
    const Labels depth =
        Those(a.labels, [&](char16_t l) { return Has(b.labels, l) && !Has(output, l); });
    bool turns_a = false, turns_b = false;
    OPFORGE_RETURN_IF_ERROR(ToMatrices(batch, rows, depth, &a, &turns_a));
    OPFORGE_RETURN_IF_ERROR(ToMatrices(batch, depth, columns, &b, &turns_b));
    std::vector<Tensor> result;
    OPFORGE_RETURN_IF_ERROR(context_->Call("BatchMatMulV2", {a.tensor, b.tensor},
                                           {{"adj_x", turns_a}, {"adj_y", turns_b}}, &result));
    product->labels = batch + rows + columns;
    product->tensor.CopyFrom(result[0], axes_.ShapeOf(product->labels));
    return OkStatus();
  }

  OpKernelContext* const context_;
  const Axes& axes_;
};

class EinsumOp : public OpKernel {
 public:
  explicit EinsumOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, equation_.Read(*context));
  }

  void Compute(OpKernelContext* context) override {
    std::vector<TensorShape> shapes;
    for (int i = 0; i < context->num_inputs(); ++i) shapes.push_back(context->input(i).shape());
    Axes axes;
    OP_REQUIRES_OK(context, axes.Bind(equation_, shapes));
    Tensor* zeros = nullptr;
    OP_REQUIRES_OK(context, shapes.front().num_elements() == 0 || shapes.back().num_elements() == 0
                                ? AllocateZeros(context, axes.ShapeOf(axes.output), &zeros)
                                : Contraction(context, axes).Run());
  }

 private:
  Equation equation_;
};

REGISTER_KERNEL_BUILDER(Name("Einsum").Device(DEVICE_CPU).WritesAllOutputs(), EinsumOp);

}  // namespace
}  // namespace opforge::standard

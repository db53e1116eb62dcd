// StridedSlice: NumPy's basic indexing, as in x[1, ::-2, ..., None].

#include <algorithm>

#include "opforge/op.h"
#include "plugins/standard/arguments.h"
#include "plugins/standard/copy.h"
#include "plugins/standard/function_kernel.h"

namespace opforge::standard {
namespace {

constexpr int kNewAxis = -1;

// What is taken along one axis of the input, or an axis that is added.
struct Cut {
  int axis = kNewAxis;
  int64_t first = 0;
  int64_t stride = 1;
  int64_t count = 1;      // Unknown if the axis's size is.
  bool is_whole = false;  // It takes all of the axis, whatever its size.
  bool is_index = false;  // It takes one element, and the output lacks the axis.
};

// The entries of an index, and the attrs that have a bit for each.
class Index {
 public:
  Status Read(const NodeInfo& node, const Tensor& begin, const Tensor& end, const Tensor& strides) {
    OPFORGE_RETURN_IF_ERROR(ReadVector("begin", begin, &begin_));
    OPFORGE_RETURN_IF_ERROR(ReadPerAxis("end", end, size(), &end_));
    OPFORGE_RETURN_IF_ERROR(ReadPerAxis("strides", strides, size(), &strides_));
    OPFORGE_RETURN_IF_ERROR(node.GetAttr("begin_mask", &begin_mask_));
    OPFORGE_RETURN_IF_ERROR(node.GetAttr("end_mask", &end_mask_));
    OPFORGE_RETURN_IF_ERROR(node.GetAttr("ellipsis_mask", &ellipsis_mask_));
    OPFORGE_RETURN_IF_ERROR(node.GetAttr("new_axis_mask", &new_axis_mask_));
    OPFORGE_RETURN_IF_ERROR(node.GetAttr("shrink_axis_mask", &shrink_axis_mask_));
    if (__builtin_popcountll(ellipsis_mask_) <= 1) return OkStatus();
    return errors::InvalidArgument("ellipsis_mask is ", ellipsis_mask_,
                                   ", but may have only one bit set");
  }

  // The shape's sizes may be unknown.
  Status Apply(const TensorShape& shape, std::vector<Cut>* cuts) const {
    int indexed = 0;
    for (int i = 0; i < size(); ++i) indexed += !Has(ellipsis_mask_ | new_axis_mask_, i);
    if (indexed > shape.dims()) {
      return errors::InvalidArgument("the index has entries for ", indexed,
                                     " axes, but the input has rank ", shape.dims());
    }
    int axis = 0;
    const auto take_whole_up_to = [&](int end) {
      for (; axis < end; ++axis) cuts->push_back({axis, 0, 1, shape.dim_size(axis), true});
    };
    for (int i = 0; i < size(); ++i) {
      if (Has(ellipsis_mask_, i)) {
        take_whole_up_to(axis + shape.dims() - indexed);
      } else if (Cut& cut = cuts->emplace_back(); !Has(new_axis_mask_, i)) {
        cut.axis = axis++;
        OPFORGE_RETURN_IF_ERROR(ApplyEntry(i, shape.dim_size(cut.axis), &cut));
      }
    }
    take_whole_up_to(shape.dims());
    return OkStatus();
  }

 private:
  static bool Has(int64_t mask, int entry) { return entry < 64 && (mask >> entry & 1) != 0; }

  int size() const { return static_cast<int>(begin_.size()); }

  Status ApplyEntry(int i, int64_t length, Cut* cut) const {
    const int64_t stride = strides_[i];
    if (stride == 0) return errors::InvalidArgument("strides[", i, "] must not be 0");
    cut->is_index = Has(shrink_axis_mask_, i);
    if (cut->is_index) {
      if (length < 0) return OkStatus();
      cut->first = begin_[i] < 0 ? begin_[i] + length : begin_[i];
      if (cut->first >= 0 && cut->first < length) return OkStatus();
      return errors::InvalidArgument("index ", begin_[i], " is out of range for axis ", cut->axis,
                                     ", whose size is ", length);
    }
    const bool from_start = Has(begin_mask_, i) || (stride == 1 && begin_[i] == 0);
    cut->is_whole = from_start && Has(end_mask_, i) && (stride == 1 || stride == -1);
    cut->count = length;
    if (length < 0) return OkStatus();

    // Going backwards, the stop before the first element is -1.
    const int64_t lowest = stride > 0 ? 0 : -1, highest = length + lowest;
    const auto clamp = [&](int64_t at) {
      return std::clamp(at < 0 ? at + length : at, lowest, highest);
    };
    const int64_t first = !from_start ? clamp(begin_[i]) : stride > 0 ? lowest : highest;
    const int64_t stop = !Has(end_mask_, i) ? clamp(end_[i]) : stride > 0 ? highest : lowest;
    const int64_t distance = stride > 0 ? stop - first : first - stop;
    cut->count = distance <= 0 ? 0 : std::abs((distance - 1) / stride) + 1;
    // Those that are never followed are left as they are, so that no offset can overflow.
    if (cut->count > 0) cut->first = first;
    if (cut->count > 1) cut->stride = stride;
    return OkStatus();
  }

  Integers begin_, end_, strides_;
  int64_t begin_mask_ = 0, end_mask_ = 0, ellipsis_mask_ = 0, new_axis_mask_ = 0,
          shrink_axis_mask_ = 0;
};

// Narrows `window`, on a tensor of the shape `whole`, to the slice that inputs 1 to 3 give.
Status NarrowToSlice(OpKernelContext* context, const TensorShape& whole, Window* window,
                     TensorShape* slice) {
  Index index;
  std::vector<Cut> cuts;
  OPFORGE_RETURN_IF_ERROR(
      index.Read(*context, context->input(1), context->input(2), context->input(3)));
  OPFORGE_RETURN_IF_ERROR(index.Apply(whole, &cuts));
  Integers steps;
  for (const Cut& cut : cuts) {
    if (cut.axis != kNewAxis) window->Skip(cut.axis, cut.first);
    if (cut.is_index) continue;
    slice->AddDim(cut.count);
    steps.push_back(cut.axis == kNewAxis ? 0 : window->steps[cut.axis] * cut.stride);
  }
  window->steps = std::move(steps);
  return OkStatus();
}

Status StridedSliceShape(InferenceContext* c) {
  const Tensor *begin = c->input_tensor(1), *end = c->input_tensor(2),
               *strides = c->input_tensor(3);
  if (!c->RankKnown(c->input(0)) || begin == nullptr || end == nullptr || strides == nullptr) {
    return OkStatus();
  }
  Index index;
  std::vector<Cut> cuts;
  OPFORGE_RETURN_IF_ERROR(index.Read(*c, *begin, *end, *strides));
  OPFORGE_RETURN_IF_ERROR(index.Apply(c->ToPartialTensorShape(c->input(0)), &cuts));
  Dimensions dimensions;
  for (const Cut& cut : cuts) {
    if (cut.is_index) continue;
    dimensions.push_back(cut.is_whole ? c->Dim(c->input(0), cut.axis) : c->MakeDim(cut.count));
  }
  return SetOutputShape(c, c->MakeShape(dimensions));
}

#define OPFORGE_REGISTER_STRIDED_SLICE(op, first_input) \
  REGISTER_OP(op)                                       \
      .Input(first_input)                               \
      .Input("begin: Index")                            \
      .Input("end: Index")                              \
      .Input("strides: Index")                          \
      .Output("output: T")                              \
      .Attr("T: type")                                  \
      .Attr("Index: {int32, int64}")                    \
      .Attr("begin_mask: int = 0")                      \
      .Attr("end_mask: int = 0")                        \
      .Attr("ellipsis_mask: int = 0")                   \
      .Attr("new_axis_mask: int = 0")                   \
      .Attr("shrink_axis_mask: int = 0")

OPFORGE_REGISTER_STRIDED_SLICE("StridedSlice", "input: T").SetShapeFn(StridedSliceShape).Doc(R"doc(
Indexes a tensor as NumPy does with slices, integers, an ellipsis and None.

Entry i of the index is `begin[i]:end[i]:strides[i]`, unless bit i of a mask is set.

begin_mask: The entries whose begin is left out.
end_mask: The entries whose end is left out.
ellipsis_mask: The entry that is an ellipsis, if there is one.
new_axis_mask: The entries that are None, and add an axis of size 1.
shrink_axis_mask: The entries that are the integer `begin[i]`, and remove their axis.
)doc");

Status StridedSlice(OpKernelContext* context) {
  Window from(context->input(0));
  TensorShape slice;
  OPFORGE_RETURN_IF_ERROR(NarrowToSlice(context, context->input(0).shape(), &from, &slice));
  return CopyToOutput(context, 0, slice, from);
}

OPFORGE_REGISTER_CPU_FUNCTION("StridedSlice", StridedSlice);

OPFORGE_REGISTER_STRIDED_SLICE("StridedSliceGrad", "shape: Index")
    .Input("dy: T")
    .SetShapeFn(shape_inference::RandomShape)
    .Doc(
        "The gradient of StridedSlice: zeros of the input's shape, with `dy` in place of the "
        "slice.");

Status StridedSliceGrad(OpKernelContext* context) {
  const Tensor& dy = context->input(4);
  TensorShape whole, slice;
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(ReadShape("shape", context->input(0), &whole));
  OPFORGE_RETURN_IF_ERROR(AllocateZeros(context, whole, &output));
  Window to(*output);
  OPFORGE_RETURN_IF_ERROR(NarrowToSlice(context, whole, &to, &slice));
  if (dy.shape() != slice) {
    return errors::InvalidArgument("dy must have the slice's shape, ", slice, ", but has shape ",
                                   dy.shape());
  }
  CopyBlock(context, slice, Window(dy), to);
  return FinishOutput(context, 0);
}

OPFORGE_REGISTER_CPU_FUNCTION("StridedSliceGrad", StridedSliceGrad);

}  // namespace
}  // namespace opforge::standard

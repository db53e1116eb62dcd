// InferenceContext: what a shape function uses to check the inputs' shapes and give the outputs'.

#ifndef OPFORGE_SDK_INFERENCE_CONTEXT_H_
#define OPFORGE_SDK_INFERENCE_CONTEXT_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "opforge/base/exception.h"
#include "opforge/base/tensor.h"
#include "opforge/base/text_tensor.h"
#include "opforge/plugin_abi.h"
#include "opforge/sdk/node_info.h"
#include "opforge/sdk/shape_handle.h"

namespace opforge {
namespace detail {

// Tensors that live as long as a context. Make() supplies the code that destroys them, so an op
// that never calls Make() does not compile that code.
class ScratchTensors {
 public:
  ScratchTensors() = default;
  ScratchTensors(const ScratchTensors&) = delete;
  ScratchTensors& operator=(const ScratchTensors&) = delete;
  ~ScratchTensors() {
    if (OPFORGE_UNLIKELY(tensors_ != nullptr)) destroy_(tensors_);
  }

  bool empty() const { return tensors_ == nullptr; }
  void Make(int count) {
    tensors_ = new Tensor[count];
    destroy_ = [](Tensor* tensors) { delete[] tensors; };
  }
  Tensor& operator[](int index) const { return tensors_[index]; }

 private:
  Tensor* tensors_ = nullptr;
  void (*destroy_)(Tensor*) = nullptr;
};

}  // namespace detail

namespace shape_inference {

// A check passes if the sizes that it needs are unknown. A method that fails leaves its result
// unset, and an index that is out of range throws an Error. In both cases the shape function fails,
// and nothing crashes. A negative index of a dimension counts from the end.
class InferenceContext : public NodeInfo {
 public:
  // Value() returns this for a size that is unknown.
  static constexpr int64_t kUnknownDim = -1;
  // Rank() returns this for a shape whose rank is unknown.
  static constexpr int32_t kUnknownRank = -1;

  // Wraps the host's frame, which it borrows. The SDK makes the context for a shape function.
  explicit InferenceContext(OF_ShapeFrame* frame) : NodeInfo(frame->node), frame_(frame) {}

  // Inputs and outputs. The forms with a name take a vector of shapes, one for each tensor.

  // Returns the shape of an input tensor. The index must not be negative.
  ShapeHandle input(int64_t index) const {
    detail::CheckIndex("input", index, num_inputs());
    return ShapeHandle(frame_->inputs[index]);
  }
  // Returns the shape that an output tensor has been given so far.
  ShapeHandle output(int64_t index) const {
    detail::CheckIndex("output", index, num_outputs());
    return ShapeHandle(frame_->outputs[index]);
  }
  // Gives an output tensor its shape.
  void set_output(int64_t index, ShapeHandle shape) {
    detail::CheckIndex("output", index, num_outputs());
    frame_->outputs[index] = shape.abi();
  }

  // Replaces the contents of `shapes` with the shapes of the named input argument.
  template <typename Shapes>
  Status input(std::string_view name, Shapes* shapes) const {
    int begin = 0, end = 0;
    OPFORGE_RETURN_IF_ERROR(InputRange(name, &begin, &end));
    for (shapes->clear(); begin < end; ++begin) shapes->push_back(input(begin));
    return OkStatus();
  }
  // Replaces the contents of `shapes` with the shapes of the named output argument.
  template <typename Shapes>
  Status output(std::string_view name, Shapes* shapes) const {
    int begin = 0, end = 0;
    OPFORGE_RETURN_IF_ERROR(OutputRange(name, &begin, &end));
    for (shapes->clear(); begin < end; ++begin) shapes->push_back(output(begin));
    return OkStatus();
  }
  // Gives the named output argument its shapes. Fails unless each tensor gets one shape.
  Status set_output(std::string_view name, Span<ShapeHandle> shapes) {
    int begin = 0, end = 0;
    OPFORGE_RETURN_IF_ERROR(OutputRange(name, &begin, &end));
    if (static_cast<int>(shapes.size()) != end - begin) {
      return Invalid("%lld shapes were given for an output of %lld tensors", shapes.size(),
                     end - begin);
    }
    for (ShapeHandle shape : shapes) set_output(begin++, shape);
    return OkStatus();
  }

  // Returns the value of an input, or null if it is not known before the run. Asking for a view
  // through that null pointer fails the shape function, and does not crash.
  const Tensor* input_tensor(int index) {
    const OF_Tensor* value = nullptr;
    detail::ThrowIfFailed(host().input_value(frame_, index, &value));
    if (value == nullptr) return detail::Opaque<const Tensor>(nullptr);
    if (values_.empty()) values_.Make(num_inputs());
    if (!values_[index].IsInitialized())
      values_[index] = detail::ToCppForm(Tensor::FromAbi(*value));
    return &values_[index];
  }

  // Reading.

  // Returns the number of dimensions, or kUnknownRank.
  static int32_t Rank(ShapeHandle shape) { return shape.abi()->rank; }
  // Returns whether the number of dimensions is known.
  static bool RankKnown(ShapeHandle shape) { return Rank(shape) != kUnknownRank; }
  // Returns the size as a number, or kUnknownDim.
  static int64_t Value(DimensionOrConstant dim) { return dim.val; }
  // Returns whether the size is known.
  static bool ValueKnown(DimensionOrConstant dim) { return dim.val != kUnknownDim; }
  // Returns whether the rank and every size are known.
  static bool FullyDefined(ShapeHandle shape) {
    for (int32_t d = 0; d < Rank(shape); ++d) {
      if (!ValueKnown(DimKnownRank(shape, d))) return false;
    }
    return RankKnown(shape);
  }

  // Returns one dimension of the shape, or a new unknown size if the rank is unknown.
  DimensionHandle Dim(ShapeHandle shape, int64_t index) {
    return RankKnown(shape) ? DimKnownRank(shape, index) : UnknownDim();
  }
  // Returns one dimension of the shape, and throws an Error if the rank is unknown.
  static DimensionHandle DimKnownRank(ShapeHandle shape, int64_t index) {
    detail::ThrowIfFailed(CheckDim(shape, &index).Release());
    return DimensionHandle(shape.abi()->dims[index]);
  }
  // Returns the product of the shape's sizes, as far as that is known.
  DimensionHandle NumElements(ShapeHandle shape) {
    DimensionHandle product = MakeDim(RankKnown(shape) ? 1 : kUnknownDim);
    for (int32_t d = 0; d < Rank(shape); ++d) {
      detail::ThrowIfFailed(Multiply(product, Dim(shape, d), &product).Release());
    }
    return product;
  }

  // Returns a copy of the shape that may outlive the shape function, with -1 for what is unknown.
  static PartialTensorShape ToPartialTensorShape(ShapeHandle shape) {
    if (!RankKnown(shape)) return PartialTensorShape();
    TensorShape sizes;
    for (int32_t d = 0; d < Rank(shape); ++d) sizes.AddDim(shape.abi()->dims[d]->value);
    return sizes;
  }
  // Returns a shape as text, as in "[?,3]", or a dimension, as in "?" or "3".
  static std::string DebugString(ShapeHandle shape) {
    return ToPartialTensorShape(shape).DebugString();
  }
  static std::string DebugString(DimensionHandle dim) {
    return ValueKnown(dim) ? StrCat(Value(dim)) : "?";
  }

  // Checking. Each method sets `out` to its argument, refined by what the check implies.

  // Fails unless the shape can have exactly this rank.
  Status WithRank(ShapeHandle shape, int64_t rank, ShapeHandle* out) {
    if (!RankKnown(shape)) return Make(rank, nullptr, out);
    return Require(Rank(shape) == rank, "Shape must be rank %lld but is rank %lld", shape, rank,
                   out);
  }
  // Fails unless the shape can have this rank or a higher one.
  Status WithRankAtLeast(ShapeHandle shape, int64_t rank, ShapeHandle* out) {
    return Require(!RankKnown(shape) || Rank(shape) >= rank,
                   "Shape must be at least rank %lld but is rank %lld", shape, rank, out);
  }
  // Fails unless the shape can have this rank or a lower one.
  Status WithRankAtMost(ShapeHandle shape, int64_t rank, ShapeHandle* out) {
    return Require(Rank(shape) <= rank, "Shape must be at most rank %lld but is rank %lld", shape,
                   rank, out);
  }
  // Fails unless the dimension can have this size.
  Status WithValue(DimensionHandle dim, int64_t value, DimensionHandle* out) {
    if (!ValueKnown(dim) || Value(dim) == value) return Merge(dim, MakeDim(value), out);
    *out = DimensionHandle();
    return Invalid("Dimension must be %lld but is %lld", value, Value(dim));
  }

  // Combines what is known of two dimensions, or of two shapes. Fails unless they can be equal.
  Status Merge(DimensionHandle a, DimensionHandle b, DimensionHandle* out) {
    return Combine(OF_DIM_MERGE, a, b, out);
  }
  Status Merge(ShapeHandle a, ShapeHandle b, ShapeHandle* out) {
    if (!RankKnown(a) || !RankKnown(b)) return Set(out, RankKnown(b) ? b : a);
    *out = ShapeHandle();
    if (Rank(a) != Rank(b))
      return Invalid("Shapes must be equal rank, but are %lld and %lld", Rank(a), Rank(b));
    Dims dims;
    for (int32_t d = 0; d < Rank(a); ++d) {
      DimensionHandle merged;
      if (!Merge(Dim(a, d), Dim(b, d), &merged).ok()) {
        return Invalid("Dimension %lld in both shapes must be equal, but are %lld and %lld", d,
                       Value(Dim(a, d)), Value(Dim(b, d)));
      }
      dims.Add(merged);
    }
    return Make(dims, out);
  }
  // Merges `prefix` with the leading dimensions of `shape`. Fails unless they can be equal.
  Status MergePrefix(ShapeHandle shape, ShapeHandle prefix, ShapeHandle* shape_out,
                     ShapeHandle* prefix_out) {
    if (!RankKnown(shape) || !RankKnown(prefix))
      return Set(shape_out, shape), Set(prefix_out, prefix);
    ShapeHandle head, tail;
    OPFORGE_RETURN_IF_ERROR(WithRankAtLeast(shape, Rank(prefix), &shape));
    OPFORGE_RETURN_IF_ERROR(Subshape(shape, 0, Rank(prefix), &head));
    OPFORGE_RETURN_IF_ERROR(Subshape(shape, Rank(prefix), &tail));
    OPFORGE_RETURN_IF_ERROR(Merge(head, prefix, prefix_out));
    return Concatenate(*prefix_out, tail, shape_out);
  }

  // Making shapes from shapes.

  // Gives the dimensions [begin, end) of the shape. An index past the rank is clamped to the rank.
  Status Subshape(ShapeHandle shape, int64_t begin, ShapeHandle* out) {
    return Subshape(shape, begin, INT64_MAX, 1, out);
  }
  Status Subshape(ShapeHandle shape, int64_t begin, int64_t end, ShapeHandle* out) {
    return Subshape(shape, begin, end, 1, out);
  }
  Status Subshape(ShapeHandle shape, int64_t begin, int64_t end, int64_t stride, ShapeHandle* out) {
    if (!RankKnown(shape)) return Set(out, shape);
    *out = ShapeHandle();
    const int64_t rank = Rank(shape);
    int64_t from = begin < 0 ? begin + rank : begin < rank ? begin : rank;
    const int64_t to = end < 0 ? end + rank : end < rank ? end : rank;
    if (from < 0 || to < 0 || stride == 0 || (stride > 0 ? from > to : from < to)) {
      return Invalid("Subshape from %lld to %lld is out of bounds for a shape of rank %lld", begin,
                     end == INT64_MAX ? rank : end, rank);
    }
    if (stride < 0 && from == rank) --from;
    if (stride > rank) stride = rank;
    Dims dims;
    for (; stride > 0 ? from < to : from > to; from += stride) dims.Add(Dim(shape, from));
    return Make(dims, out);
  }
  // Gives the dimensions of `a` and then those of `b`. If either rank is unknown, so is the result.
  Status Concatenate(ShapeHandle a, ShapeHandle b, ShapeHandle* out) {
    if (!RankKnown(a) || !RankKnown(b)) return Set(out, UnknownShape());
    Dims dims;
    for (int32_t d = 0; d < Rank(a); ++d) dims.Add(Dim(a, d));
    for (int32_t d = 0; d < Rank(b); ++d) dims.Add(Dim(b, d));
    return Make(dims, out);
  }
  // Gives the shape with `dim` in place of dimension `index`. An unknown rank stays unknown.
  Status ReplaceDim(ShapeHandle shape, int64_t index, DimensionHandle dim, ShapeHandle* out) {
    if (!RankKnown(shape)) return Set(out, shape);
    *out = ShapeHandle();
    OPFORGE_RETURN_IF_ERROR(CheckDim(shape, &index));
    Dims dims;
    for (int32_t d = 0; d < Rank(shape); ++d) dims.Add(d == index ? dim : Dim(shape, d));
    return Make(dims, out);
  }

  // Making shapes from sizes.

  // Returns the shape with these dimensions or plain sizes, where -1 is a new unknown size.
  ShapeHandle MakeShape(std::initializer_list<DimensionOrConstant> sizes) {
    return MakeShape<>(sizes);
  }
  // Returns the shape with the dimensions or plain sizes in any container.
  template <typename Sizes = std::initializer_list<DimensionOrConstant>>
  ShapeHandle MakeShape(const Sizes& sizes) {
    Dims dims;
    for (DimensionOrConstant size : sizes) dims.Add(MakeDim(size));
    ShapeHandle shape;
    detail::ThrowIfFailed(Make(dims, &shape).Release());
    return shape;
  }
  // Scalar(), Vector() and Matrix() return a shape of rank 0, 1 or 2.
  ShapeHandle Scalar() { return UnknownShapeOfRank(0); }
  ShapeHandle Vector(DimensionOrConstant size) { return MakeShape({size}); }
  ShapeHandle Matrix(DimensionOrConstant rows, DimensionOrConstant columns) {
    return MakeShape({rows, columns});
  }
  // Returns a shape of which not even the rank is known.
  ShapeHandle UnknownShape() { return UnknownShapeOfRank(kUnknownRank); }
  // Returns a shape of this rank, with a new unknown size in each dimension.
  ShapeHandle UnknownShapeOfRank(int64_t rank) {
    ShapeHandle shape;
    detail::ThrowIfFailed(Make(rank, nullptr, &shape).Release());
    return shape;
  }
  // Gives a shape with the same sizes.
  Status MakeShapeFromTensorShape(const TensorShape& shape, ShapeHandle* out) {
    return Set(out, shape.dims() < 0 ? UnknownShape() : MakeShape(shape.dim_sizes()));
  }
  // Gives a shape with the same sizes, and unknowns in the same places.
  Status MakeShapeFromPartialTensorShape(const PartialTensorShape& shape, ShapeHandle* out) {
    return MakeShapeFromTensorShape(shape, out);
  }

  // Making shapes and sizes from the values of inputs, as far as those are known.

  // Gives the shape whose sizes are the elements of an input, which must be a vector.
  Status MakeShapeFromShapeTensor(int index, ShapeHandle* out) {
    const OF_SymbolicShape* shape = nullptr;
    OF_Status* failure = host().input_as_shape(frame_, index, &shape);
    *out = ShapeHandle(shape);
    return Status::Adopt(failure);
  }
  // Does what MakeShapeFromShapeTensor does, but a scalar input stands for an unknown shape.
  Status MakeShapeFromShapeTensorTreatScalarAsUnknownShape(int index, ShapeHandle* out) {
    return Rank(input(index)) == 0 ? Set(out, UnknownShape())
                                   : MakeShapeFromShapeTensor(index, out);
  }
  // Gives the size that a scalar input holds. A negative value is a failure.
  Status MakeDimForScalarInput(int index, DimensionHandle* out) {
    return MakeDimForScalarInputWithNegativeIndexing(index, 0, out);
  }
  // Gives the axis that a scalar input holds, for a tensor of this rank. A negative axis counts
  // from the end. Pass a `rank` of -1 if the rank is unknown.
  Status MakeDimForScalarInputWithNegativeIndexing(int index, int rank, DimensionHandle* out) {
    *out = UnknownDim();
    const Tensor* tensor = input_tensor(index);
    if (tensor == nullptr) return OkStatus();
    int64_t value = 0;
    OPFORGE_RETURN_IF_ERROR(GetScalarFromTensor(tensor, &value));
    if (value < 0 && rank < 0) return OkStatus();
    if (rank == 0 && value < 0) return Invalid("input %lld is a size, but is %lld", index, value);
    if (rank > 0 && (value < -rank || value >= rank)) {
      return Invalid("input %lld is %lld, which is no axis of a tensor of rank %lld", index, value,
                     rank);
    }
    *out = MakeDim(value < 0 ? value + rank : value);
    return OkStatus();
  }
  // Reads an int32 or int64 scalar. Another rank is a failure, and another type throws an Error.
  static Status GetScalarFromTensor(const Tensor* tensor, int64_t* value) {
    if (tensor == nullptr) detail::ThrowNullTensor();
    if (tensor->dims() != 0)
      return Invalid("Input must be scalar but has rank %lld", tensor->dims());
    return GetScalarFromTensor(tensor, 0, value);
  }
  // Reads one element of an int32 or int64 tensor. The index must not be negative.
  static Status GetScalarFromTensor(const Tensor* tensor, int64_t index, int64_t* value) {
    if (tensor == nullptr) detail::ThrowNullTensor();
    detail::CheckIndex("element", index, tensor->NumElements());
    *value = tensor->dtype() == DT_INT32 ? tensor->flat<int32_t>()(index)
                                         : tensor->flat<int64_t>()(index);
    return OkStatus();
  }

  // Sizes. A result that would be negative or overflow is a failure.

  // Returns a dimension of this size, where -1 is a new unknown. A handle is returned as it is.
  DimensionHandle MakeDim(DimensionOrConstant size) {
    if (size.dim.IsSet()) return size.dim;
    const OF_SymbolicDim* dim = nullptr;
    detail::ThrowIfFailed(host().make_dim(frame_, size.val, &dim));
    return DimensionHandle(dim);
  }
  // Returns a new unknown size, which is not taken to equal any other.
  DimensionHandle UnknownDim() { return MakeDim(kUnknownDim); }

  // Gives a + b. A plain `b` of -1 means an unknown size, so use Subtract to take 1 away.
  Status Add(DimensionHandle a, DimensionOrConstant b, DimensionHandle* out) {
    return b.dim.IsSet() || b.val >= kUnknownDim || b.val == INT64_MIN
               ? Combine(OF_DIM_ADD, a, b, out)
               : Subtract(a, -b.val, out);
  }
  // Gives a - b.
  Status Subtract(DimensionHandle a, DimensionOrConstant b, DimensionHandle* out) {
    return Combine(OF_DIM_SUBTRACT, a, b, out);
  }
  // Gives a * b.
  Status Multiply(DimensionHandle a, DimensionOrConstant b, DimensionHandle* out) {
    return Combine(OF_DIM_MULTIPLY, a, b, out);
  }
  // Gives a / b, rounded down. With `evenly_divisible`, a remainder is a failure.
  Status Divide(DimensionHandle a, DimensionOrConstant b, bool evenly_divisible,
                DimensionHandle* out) {
    return Combine(evenly_divisible ? OF_DIM_DIVIDE_EVENLY : OF_DIM_DIVIDE, a, b, out);
  }
  // Gives the smaller of the two sizes.
  Status Min(DimensionHandle a, DimensionOrConstant b, DimensionHandle* out) {
    return Combine(OF_DIM_MIN, a, b, out);
  }
  // Gives the larger of the two sizes.
  Status Max(DimensionHandle a, DimensionOrConstant b, DimensionHandle* out) {
    return Combine(OF_DIM_MAX, a, b, out);
  }

 private:
  // Collects the dimensions of a new shape. If there are too many, the host refuses the shape.
  struct Dims {
    void Add(DimensionHandle dim) {
      if (rank < OF_MAX_RANK) dims[rank] = dim.abi();
      ++rank;
    }
    int64_t rank = 0;
    const OF_SymbolicDim* dims[OF_MAX_RANK];
  };

  template <typename... Numbers>
  static Status Invalid(const char* format, Numbers... numbers) {
    return Status::Adopt(
        detail::Failure(OF_INVALID_ARGUMENT, format, static_cast<long long>(numbers)...));
  }

  static Status Set(ShapeHandle* out, ShapeHandle shape) {
    *out = shape;
    return OkStatus();
  }

  static Status Require(bool holds, const char* format, ShapeHandle shape, int64_t rank,
                        ShapeHandle* out) {
    *out = holds ? shape : ShapeHandle();
    return holds ? OkStatus() : Invalid(format, rank, Rank(shape));
  }

  // Checks that `index` is in range, and converts a negative index to its positive form.
  static Status CheckDim(ShapeHandle shape, int64_t* index) {
    if (*index < -Rank(shape) || *index >= Rank(shape)) {
      return Invalid("dimension %lld was asked for, but the shape has rank %lld", *index,
                     Rank(shape));
    }
    if (*index < 0) *index += Rank(shape);
    return OkStatus();
  }

  Status Make(const Dims& dims, ShapeHandle* out) {
    return Make(dims.rank, dims.rank == 0 ? nullptr : dims.dims, out);
  }
  Status Make(int64_t rank, const OF_SymbolicDim* const* dims, ShapeHandle* out) {
    const OF_SymbolicShape* shape = nullptr;
    OF_Status* failure = host().make_shape(frame_, rank, dims, &shape);
    *out = ShapeHandle(shape);
    return Status::Adopt(failure);
  }

  Status Combine(int32_t operation, DimensionHandle a, DimensionOrConstant b,
                 DimensionHandle* out) {
    const OF_SymbolicDim* dim = nullptr;
    OF_Status* failure = host().combine_dims(frame_, operation, a.abi(), MakeDim(b).abi(), &dim);
    *out = DimensionHandle(dim);
    return Status::Adopt(failure);
  }

  OF_ShapeFrame* frame_;
  detail::ScratchTensors values_;
};

}  // namespace shape_inference

using shape_inference::DimensionHandle;
using shape_inference::InferenceContext;
using shape_inference::ShapeHandle;

}  // namespace opforge

#endif  // OPFORGE_SDK_INFERENCE_CONTEXT_H_

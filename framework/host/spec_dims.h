// SpecDims: evaluates the dimensions in an op's spec for given input shapes. The check before each
// kernel call and shape inference both use it, so it takes shapes that are only partly known.

#ifndef OPFORGE_FRAMEWORK_HOST_SPEC_DIMS_H_
#define OPFORGE_FRAMEWORK_HOST_SPEC_DIMS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "framework/host/bound_op.h"
#include "opforge/base/errors.h"
#include "opforge/base/status.h"
#include "opforge/base/tensor.h"

namespace opforge::host {

// Applies an OF_DIM_* operation to two sizes, where -1 is unknown.
Status CombineSizes(int32_t operation, int64_t a, int64_t b, int64_t* result);

class SpecDims {
 public:
  // Where a size comes from.
  struct Place {
    int32_t input;  // -1 if no input gives it.
    int32_t axis;
  };

  // Checks the inputs' shapes, which must outlive this, against the spec and against each other.
  Status Bind(const BoundOp& node, OF_Tensor* const* inputs);

  Status NamedSize(std::string_view name, int64_t* size) const;
  // Returns a size by its index in the op's dim_names, or -1 if no input gives the size.
  int64_t SizeOfName(size_t index) const { return SizeAt(places_[index]); }

  // The shape that the spec gives an output, with -1 for what it leaves open.
  Status OutputShape(int output, PartialTensorShape* shape) const;
  Status CheckOutput(int output, const TensorShape& shape) const;

  // Evaluates an output's dimensions in any arithmetic. `Algebra` has a type Size, and the
  // functions At(Place), Constant(int64_t), Attr(index, int64_t), Combine(operation, Size, Size,
  // Size*) and Append(Size). Appends nothing and clears `rank_known` if the rank is unknown.
  template <typename Algebra>
  Status Evaluate(const ArgDef& output, Algebra* algebra, bool* rank_known) const {
    *rank_known = output.dims.has_value() && (ellipsis_rank_ >= 0 || EllipsisAxis(output) < 0);
    if (!*rank_known) return OkStatus();
    for (const DimExpr& dim : *output.dims) {
      if (dim.kind == DimExpr::kEllipsis) {
        for (int i = 0; i < ellipsis_rank_; ++i) algebra->Append(algebra->At(EllipsisPlace(i)));
        continue;
      }
      typename Algebra::Size size{};
      const Status status = Evaluate(dim, algebra, &size);
      if (!status.ok())
        return errors::InContext(status, "the shape of ", output.name, ", ", output.dims_text);
      algebra->Append(size);
    }
    return OkStatus();
  }

  int64_t SizeAt(Place place) const {
    return place.input < 0 ? -1 : OF_ShapeDims(&inputs_[place.input]->shape)[place.axis];
  }

 private:
  // The parser limits the depth of this recursion.
  template <typename Algebra>
  Status Evaluate(const DimExpr& dim, Algebra* algebra, typename Algebra::Size* size) const {
    if (dim.kind == DimExpr::kOperation) {
      typename Algebra::Size a{}, b{};
      OPFORGE_RETURN_IF_ERROR(Evaluate(dim.operands[0], algebra, &a));
      OPFORGE_RETURN_IF_ERROR(Evaluate(dim.operands[1], algebra, &b));
      return algebra->Combine(static_cast<int32_t>(dim.value), a, b, size);
    }
    int64_t constant = -1;
    if (dim.kind == DimExpr::kLiteral || dim.kind == DimExpr::kAttr) {
      OPFORGE_RETURN_IF_ERROR(ConstantSize(dim, &constant));
    }
    *size = dim.kind == DimExpr::kName   ? algebra->At(places_[dim.value])
            : dim.kind == DimExpr::kAttr ? algebra->Attr(static_cast<int>(dim.value), constant)
                                         : algebra->Constant(constant);
    return OkStatus();
  }

  static int EllipsisAxis(const ArgDef& arg);
  Place EllipsisPlace(int index) const;
  Status ConstantSize(const DimExpr& dim, int64_t* size) const;
  Status BindInput(const ArgDef& arg, int input);
  Status BindAxis(const DimExpr& dim, Place place);
  Status BindEllipsis(Place start, int rank);
  OPFORGE_COLD Status Mismatch(Place place, const std::string& wanted) const;

  static constexpr size_t kFewNames = 16;

  const BoundOp* node_;
  OF_Tensor* const* inputs_;
  Place ellipsis_start_;
  int ellipsis_rank_;  // -1 if unknown.
  Place* places_;      // A place for each of dim_names. Points into one of the arrays below.
  Place few_places_[kFewNames];
  std::vector<Place> many_places_;
};

}  // namespace opforge::host

#endif  // OPFORGE_FRAMEWORK_HOST_SPEC_DIMS_H_

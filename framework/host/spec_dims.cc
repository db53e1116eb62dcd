#include "framework/host/spec_dims.h"

#include <algorithm>

#include "framework/host/spec/suggest.h"

namespace opforge::host {
namespace {

// Arithmetic on plain sizes, into a shape.
struct Sizes {
  using Size = int64_t;

  Size At(SpecDims::Place place) const { return dims->SizeAt(place); }
  static Size Constant(int64_t size) { return size; }
  static Size Attr(int /*index*/, int64_t size) { return size; }
  static Status Combine(int32_t operation, Size a, Size b, Size* result) {
    return CombineSizes(operation, a, b, result);
  }
  void Append(Size size) const { shape->AddDim(size); }

  const SpecDims* dims;
  TensorShape* shape;
};

}  // namespace

Status CombineSizes(int32_t operation, int64_t a, int64_t b, int64_t* result) {
  const bool known = a >= 0 && b >= 0;
  *result = -1;
  switch (operation) {
    case OF_DIM_MERGE:
      if (known && a != b)
        return errors::InvalidArgument("Dimensions must be equal, but are ", a, " and ", b);
      *result = std::max(a, b);
      return OkStatus();
    case OF_DIM_ADD:
      if (!known || !__builtin_add_overflow(a, b, result)) return OkStatus();
      return errors::InvalidArgument("the size ", a, " + ", b, " overflows");
    case OF_DIM_SUBTRACT:
      if (known && a < b) return errors::InvalidArgument("the size ", a, " - ", b, " is negative");
      if (known) *result = a - b;
      return OkStatus();
    case OF_DIM_MULTIPLY:
      if (a == 0 || b == 0) *result = 0;
      if (!known || !__builtin_mul_overflow(a, b, result)) return OkStatus();
      return errors::InvalidArgument("the size ", a, " * ", b, " overflows");
    case OF_DIM_DIVIDE:
    case OF_DIM_DIVIDE_EVENLY:
      if (b == 0) return errors::InvalidArgument("a size is divided by 0");
      if (known && operation == OF_DIM_DIVIDE_EVENLY && a % b != 0) {
        return errors::InvalidArgument("Dimension size must be evenly divisible by ", b, " but is ",
                                       a);
      }
      if (known) *result = a / b;
      return OkStatus();
    case OF_DIM_MIN:
      if (known || a == 0 || b == 0) *result = known ? std::min(a, b) : 0;
      return OkStatus();
    case OF_DIM_MAX:
      if (known) *result = std::max(a, b);
      return OkStatus();
    default:
      return errors::InvalidArgument(operation, " is not an operation on sizes");
  }
}

Status SpecDims::Bind(const BoundOp& node, OF_Tensor* const* inputs) {
  const OpDef& def = node.def();
  node_ = &node;
  inputs_ = inputs;
  ellipsis_rank_ = -1;
  if (def.dim_names.size() > kFewNames) many_places_.resize(def.dim_names.size());
  places_ = def.dim_names.size() > kFewNames ? many_places_.data() : few_places_;
  std::fill_n(places_, def.dim_names.size(), Place{-1, 0});

  for (int argument = 0; argument < static_cast<int>(def.inputs.size()); ++argument) {
    if (!def.inputs[argument].dims.has_value()) continue;
    const BoundOp::Range range = node.input_range(argument);
    for (int i = range.begin; i < range.end; ++i)
      OPFORGE_RETURN_IF_ERROR(BindInput(def.inputs[argument], i));
  }
  return OkStatus();
}

Status SpecDims::BindInput(const ArgDef& arg, int input) {
  const auto& shape = PartialTensorShape::FromAbi(inputs_[input]->shape);
  // A variable that has no value yet has no shape to check.
  if (shape.unknown_rank() || inputs_[input]->dtype == DT_INVALID) return OkStatus();
  const bool has_ellipsis = EllipsisAxis(arg) >= 0;
  const int fixed = static_cast<int>(arg.dims->size()) - (has_ellipsis ? 1 : 0);
  if (has_ellipsis ? shape.dims() < fixed : shape.dims() != fixed) {
    return errors::InvalidArgument(node_->InputName(input), " has shape ", shape,
                                   ", but must have rank ", fixed,
                                   has_ellipsis ? " or more: " : ": ", arg.dims_text);
  }
  Place place = {input, 0};
  for (const DimExpr& dim : *arg.dims) {
    const bool is_ellipsis = dim.kind == DimExpr::kEllipsis;
    OPFORGE_RETURN_IF_ERROR(is_ellipsis ? BindEllipsis(place, shape.dims() - fixed)
                                        : BindAxis(dim, place));
    place.axis += is_ellipsis ? shape.dims() - fixed : 1;
  }
  return OkStatus();
}

Status SpecDims::BindAxis(const DimExpr& dim, Place place) {
  const int64_t size = SizeAt(place);
  if (dim.kind == DimExpr::kName) {
    Place& first = places_[dim.value];
    const int64_t wanted = SizeAt(first);
    if (first.input < 0 || (wanted < 0 && size >= 0)) first = place;
    if (size < 0 || wanted < 0 || size == wanted) return OkStatus();
    return Mismatch(place, StrCat(node_->def().dim_names[dim.value], " is ", wanted, " from ",
                                  node_->InputName(first.input)));
  }
  if (dim.kind == DimExpr::kDataDependent) return OkStatus();
  int64_t wanted = 0;
  OPFORGE_RETURN_IF_ERROR(ConstantSize(dim, &wanted));
  if (size < 0 || size == wanted) return OkStatus();
  return Mismatch(place, dim.kind == DimExpr::kAttr
                             ? StrCat("attr ", node_->def().attrs[dim.value].name, " is ", wanted)
                             : StrCat("must be ", wanted));
}

Status SpecDims::BindEllipsis(Place start, int rank) {
  if (ellipsis_rank_ < 0) {
    ellipsis_start_ = start;
    ellipsis_rank_ = rank;
    return OkStatus();
  }
  const auto part = [&](Place from, int count) {
    return PartialTensorShape(
        Span<int64_t>(OF_ShapeDims(&inputs_[from.input]->shape) + from.axis, count));
  };
  bool same = rank == ellipsis_rank_;
  for (int i = 0; same && i < rank; ++i) {
    const int64_t a = SizeAt({start.input, start.axis + i});
    const int64_t b = SizeAt({ellipsis_start_.input, ellipsis_start_.axis + i});
    same = a == b || a < 0 || b < 0;
  }
  if (same) return OkStatus();
  return errors::InvalidArgument(node_->InputName(start.input), ": the dimensions \"...\" are ",
                                 part(start, rank), ", but they are ",
                                 part(ellipsis_start_, ellipsis_rank_), " in ",
                                 node_->InputName(ellipsis_start_.input));
}

Status SpecDims::Mismatch(Place place, const std::string& wanted) const {
  return errors::InvalidArgument(node_->InputName(place.input), ": dimension ", place.axis, " is ",
                                 SizeAt(place), ", but ", wanted, " (its shape is ",
                                 PartialTensorShape::FromAbi(inputs_[place.input]->shape), ", for ",
                                 node_->input_argument(place.input).dims_text, ")");
}

int SpecDims::EllipsisAxis(const ArgDef& arg) {
  for (size_t axis = 0; arg.dims.has_value() && axis < arg.dims->size(); ++axis) {
    if ((*arg.dims)[axis].kind == DimExpr::kEllipsis) return static_cast<int>(axis);
  }
  return -1;
}

// Returns the first input place at which this size of `...` is known, or else its first place.
SpecDims::Place SpecDims::EllipsisPlace(int index) const {
  const Place first = {ellipsis_start_.input, ellipsis_start_.axis + index};
  for (int input = first.input + 1; SizeAt(first) < 0 && input < node_->num_inputs; ++input) {
    const int axis = EllipsisAxis(node_->input_argument(input));
    const Place other = {input, axis + index};
    if (axis >= 0 && inputs_[input]->shape.rank >= 0 && SizeAt(other) >= 0) return other;
  }
  return first;
}

Status SpecDims::ConstantSize(const DimExpr& dim, int64_t* size) const {
  *size =
      dim.kind == DimExpr::kAttr ? node_->attr(static_cast<int>(dim.value)).ints()[0] : dim.value;
  if (*size >= 0) return OkStatus();
  return errors::InvalidArgument("attr '", node_->def().attrs[dim.value].name,
                                 "' is a size, but is ", *size);
}

Status SpecDims::NamedSize(std::string_view name, int64_t* size) const {
  const std::vector<std::string>& names = node_->def().dim_names;
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    if (const AttrValue* attr = node_->FindAttr(name);
        attr != nullptr && attr->kind() == OF_ATTR_INT && !attr->is_list()) {
      *size = attr->ints()[0];
      return OkStatus();
    }
    return errors::InvalidArgument("the op's spec names no dimension '", name, "'.",
                                   Suggest(name, {names.begin(), names.end()}));
  }
  *size = SizeOfName(found - names.begin());
  if (*size >= 0) return OkStatus();
  return errors::InvalidArgument("no input gives dimension '", name, "' a size");
}

Status SpecDims::OutputShape(int output, PartialTensorShape* shape) const {
  shape->Clear();
  Sizes sizes = {this, shape};
  bool rank_known = false;
  OPFORGE_RETURN_IF_ERROR(Evaluate(node_->output_argument(output), &sizes, &rank_known));
  if (!rank_known) *shape = PartialTensorShape();
  return OkStatus();
}

Status SpecDims::CheckOutput(int output, const TensorShape& shape) const {
  PartialTensorShape wanted;
  OPFORGE_RETURN_IF_ERROR(OutputShape(output, &wanted));
  if (wanted.IsCompatibleWith(shape)) return OkStatus();
  return errors::Internal("the kernel gave output '", node_->OutputName(output), "' the shape ",
                          shape, ", but its spec says ", node_->output_argument(output).dims_text,
                          ", which is ", wanted);
}

}  // namespace opforge::host

#include "framework/binding/shape_inference.h"

#include <utility>

#include "framework/host/plugin_status.h"
#include "framework/host/spec_dims.h"
#include "opforge/base/errors.h"

namespace opforge::binding {
namespace {

PartialTensorShape SizesOf(const OF_SymbolicShape& shape) {
  if (shape.rank < 0) return {};
  TensorShape sizes;
  for (int32_t axis = 0; axis < shape.rank; ++axis) sizes.AddDim(shape.dims[axis]->value);
  return sizes;
}

// Returns the operand that equals the operation's result, as in x + 0, or null if neither does.
const OF_SymbolicDim* Unchanged(int32_t operation, const OF_SymbolicDim* a,
                                const OF_SymbolicDim* b) {
  switch (operation) {
    case OF_DIM_MERGE:
      return a->value < 0 && b->value >= 0 ? b : a;
    case OF_DIM_ADD:
      return b->value == 0 ? a : a->value == 0 ? b : nullptr;
    case OF_DIM_SUBTRACT:
      return b->value == 0 ? a : nullptr;
    case OF_DIM_MULTIPLY:
      return b->value == 1 ? a : a->value == 1 ? b : nullptr;
    case OF_DIM_DIVIDE:
    case OF_DIM_DIVIDE_EVENLY:
      return b->value == 1 ? a : nullptr;
    default:
      return a == b ? a : nullptr;
  }
}

}  // namespace

KnownInput KnownOutput(const host::BoundOp& op, const PartialTensorShape& shape,
                       const PartialTensorShape* first_input) {
  KnownInput known = {&shape};
  if (op.def().name == "Const") known.value = op.FindAttr("value")->tensors().data();
  if (op.def().name == "Shape") known.spells = first_input;
  return known;
}

// Arithmetic on symbolic sizes, for SpecDims.
struct ShapeInference::Algebra {
  using Size = const OF_SymbolicDim*;

  Size At(host::SpecDims::Place place) const {
    return place.input < 0 ? Constant(-1) : inference->input_shapes_[place.input]->dims[place.axis];
  }
  Size Constant(int64_t value) const { return inference->NewDim(value); }
  Size Attr(int index, int64_t value) const {
    if ((inference->symbolic_attrs_ & host::BoundOp::AttrBit(index)) == 0) return Constant(value);
    SymbolicDim* dim = inference->NewDim(-1);
    dim->attr = index;
    return dim;
  }
  Status Combine(int32_t operation, Size a, Size b, Size* result) const {
    return inference->CombineDims(operation, a, b, result);
  }
  void Append(Size size) { dims.push_back(size); }

  ShapeInference* inference;
  std::vector<Size> dims;
};

ShapeInference::ShapeInference(const host::BoundOp& bound, Span<KnownInput> known,
                               uint64_t symbolic_attrs)
    : ShapeFrame(&bound.declared()), bound_(bound.declared()), symbolic_attrs_(symbolic_attrs) {
  known_.reserve(bound_.num_inputs);
  input_shapes_.reserve(bound_.num_inputs);
  for (int i = 0; i < bound_.num_inputs; ++i) {
    const int given = bound.GivenInput(i);
    known_.push_back(given < 0 ? KnownInput{&left_out_} : known[given]);
    input_shapes_.push_back(NewShape(*known_.back().shape, given));
  }
  inputs = input_shapes_.data();
  output_shapes_.assign(bound.num_outputs, NewShape(-1, {}));
}

Status ShapeInference::Run() {
  if (bound_.def().has_dims) {
    const Status status = ApplySpec();
    if (!status.ok()) return bound_.Blame(status);
  }
  const Status status = bound_.def().infer_shapes == nullptr ? OkStatus() : ApplyFunction();
  for (int i = bound_.num_results(); i < bound_.num_outputs; ++i)
    output_shapes_[i] = input_shapes_[bound_.MutatedInput(i)];
  if (status.ok()) return OkStatus();
  if (known_.empty()) return bound_.Blame(status);
  int index = 0;
  const std::string shapes = StrJoin(known_, ", ", [&](const KnownInput& input) {
    const std::string name = bound_.InputName(index++);
    return input.shape == &left_out_ ? name + " is left out"
                                     : StrCat(name, " has shape ", *input.shape);
  });
  return bound_.Blame(Status(status.code(), StrCat(status.message(), " (", shapes, ")")));
}

PartialTensorShape ShapeInference::OutputShape(int index) const { return SizesOf(output(index)); }

Status ShapeInference::ApplySpec() {
  std::vector<OF_Tensor> tensors(known_.size());
  std::vector<OF_Tensor*> pointers;
  for (int i = 0; i < bound_.num_inputs; ++i) {
    tensors[i].dtype = bound_.input_type(i);
    tensors[i].shape = known_[i].shape->abi();
    pointers.push_back(&tensors[i]);
  }
  host::SpecDims spec;
  OPFORGE_RETURN_IF_ERROR(spec.Bind(bound_, pointers.data()));
  for (int i = 0; i < bound_.num_outputs; ++i) {
    Algebra algebra = {this, {}};
    bool rank_known = false;
    OPFORGE_RETURN_IF_ERROR(spec.Evaluate(bound_.output_argument(i), &algebra, &rank_known));
    if (!rank_known) continue;
    OPFORGE_RETURN_IF_ERROR(MakeShape(static_cast<int64_t>(algebra.dims.size()),
                                      algebra.dims.data(), &output_shapes_[i]));
  }
  return OkStatus();
}

Status ShapeInference::ApplyFunction() {
  std::vector<const OF_SymbolicShape*> given(bound_.num_outputs);
  outputs = given.data();
  const Status status =
      host::FromPlugin(bound_.def().infer_shapes(bound_.def().infer_shapes_user, this));
  if (errors::IsFailedPrecondition(status) && last_unknown_input_ >= 0) {
    return errors::FailedPrecondition(
        status.message(), ": the shape function asked for the value of input '",
        bound_.InputName(last_unknown_input_), "', which is not known before the run. Make that ",
        "input a constant, or test the result of input_tensor() for null");
  }
  OPFORGE_RETURN_IF_ERROR(status);
  for (int i = 0; i < bound_.num_outputs; ++i) {
    if (given[i] != nullptr && given[i]->rank >= 0) OPFORGE_RETURN_IF_ERROR(Refine(i, given[i]));
  }
  return OkStatus();
}

// Merges the shape function's result for an output with the shape that the spec gives.
Status ShapeInference::Refine(int index, const OF_SymbolicShape* shape) {
  const OF_SymbolicShape& spec = output(index);
  if (spec.rank < 0) {
    output_shapes_[index] = shape;
    return OkStatus();
  }
  if (!SizesOf(spec).IsCompatibleWith(SizesOf(*shape))) {
    return errors::InvalidArgument("the shape function gives output '", bound_.OutputName(index),
                                   "' the shape ", SizesOf(*shape), ", but its spec says ",
                                   SizesOf(spec));
  }
  std::vector<const OF_SymbolicDim*> dims(spec.rank);
  for (int32_t axis = 0; axis < spec.rank; ++axis) {
    const auto* dim = static_cast<const SymbolicDim*>(spec.dims[axis]);
    const bool is_open = dim->value < 0 && dim->input < 0 && dim->attr < 0 && dim->operation == 0;
    dims[axis] = is_open ? shape->dims[axis] : Unchanged(OF_DIM_MERGE, dim, shape->dims[axis]);
  }
  output_shapes_[index] = NewShape(spec.rank, std::move(dims));
  return OkStatus();
}

SymbolicDim* ShapeInference::NewDim(int64_t value) {
  return &dims_.emplace_front(SymbolicDim{{sizeof(OF_SymbolicDim), value}});
}

const OF_SymbolicShape* ShapeInference::NewShape(int64_t rank,
                                                 std::vector<const OF_SymbolicDim*> dims) {
  return &shapes_.emplace_front(
      Shape{{sizeof(OF_SymbolicShape), static_cast<int32_t>(rank), dims.data()}, std::move(dims)});
}

const OF_SymbolicShape* ShapeInference::NewShape(const PartialTensorShape& sizes, int32_t input) {
  std::vector<const OF_SymbolicDim*> dims(sizes.dim_sizes().size());
  for (int32_t axis = 0; axis < sizes.dims(); ++axis) {
    SymbolicDim* dim = NewDim(sizes.dim_size(axis));
    dim->input = input;
    dim->axis = axis;
    dims[axis] = dim;
  }
  return NewShape(sizes.dims(), std::move(dims));
}

Status ShapeInference::MakeDim(int64_t value, const OF_SymbolicDim** dim) {
  if (value < -1) return errors::InvalidArgument("a size cannot be ", value);
  *dim = NewDim(value);
  return OkStatus();
}

Status ShapeInference::CombineDims(int32_t operation, const OF_SymbolicDim* a,
                                   const OF_SymbolicDim* b, const OF_SymbolicDim** dim) {
  if (a == nullptr || b == nullptr)
    return errors::InvalidArgument("a dimension was used but never set");
  int64_t value = 0;
  OPFORGE_RETURN_IF_ERROR(host::CombineSizes(operation, a->value, b->value, &value));
  *dim = Unchanged(operation, a, b);
  if (*dim != nullptr) return OkStatus();
  SymbolicDim* result = NewDim(value);
  result->operation = operation;
  result->operands[0] = static_cast<const SymbolicDim*>(a);
  result->operands[1] = static_cast<const SymbolicDim*>(b);
  *dim = result;
  return OkStatus();
}

Status ShapeInference::MakeShape(int64_t rank, const OF_SymbolicDim* const* dims,
                                 const OF_SymbolicShape** shape) {
  if (rank < -1 || rank > OF_MAX_RANK) {
    return errors::InvalidArgument("a shape's rank must be from 0 to ", OF_MAX_RANK, ", but is ",
                                   rank);
  }
  std::vector<const OF_SymbolicDim*> all(rank < 0 ? 0 : rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    all[axis] = dims != nullptr && dims[axis] != nullptr ? dims[axis] : NewDim(-1);
  }
  *shape = NewShape(rank, std::move(all));
  return OkStatus();
}

Status ShapeInference::InputValue(int32_t index, const OF_Tensor** value) {
  detail::CheckIndex("input", index, bound_.num_inputs);
  if (known_[index].value == nullptr) last_unknown_input_ = index;
  *value = known_[index].value == nullptr ? nullptr : &known_[index].value->abi();
  return OkStatus();
}

Status ShapeInference::InputAsShape(int32_t index, const OF_SymbolicShape** shape) {
  detail::CheckIndex("input", index, bound_.num_inputs);
  const KnownInput& input = known_[index];
  const DataType dtype = bound_.input_type(index);
  if ((dtype != DT_INT32 && dtype != DT_INT64) || !input.shape->IsCompatibleWith({-1})) {
    return errors::InvalidArgument("input '", bound_.InputName(index),
                                   "' must be a vector of int32 or int64 sizes, but is ", dtype,
                                   *input.shape);
  }
  if (input.value == nullptr) {
    if (input.spells == nullptr || input.spells->unknown_rank()) {
      return MakeShape(input.shape->unknown_rank() ? -1 : input.shape->dim_size(0), nullptr, shape);
    }
    *shape = NewShape(*input.spells, -1);
    return OkStatus();
  }
  const PartialTensorShape sizes = dtype == DT_INT32
                                       ? PartialTensorShape(input.value->vec<int32_t>())
                                       : PartialTensorShape(input.value->vec<int64_t>());
  for (int64_t size : sizes.dim_sizes()) {
    if (size < -1)
      return errors::InvalidArgument("input '", bound_.InputName(index),
                                     "' holds the negative size ", size);
  }
  *shape = NewShape(sizes, -1);
  return OkStatus();
}

}  // namespace opforge::binding

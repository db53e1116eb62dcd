#include "plugins/standard/arguments.h"

#include "plugins/standard/element_types.h"

namespace opforge::standard {

Integers ReadIntegers(const Tensor& tensor) {
  Integers values;
  TypeSet<int32, int64, int16>::Visit(tensor.dtype(), [&](auto zero) {
    const auto* elements = tensor.flat<decltype(zero)>().data();
    values.assign(elements, elements + tensor.NumElements());
  });
  return values;
}

Status CheckRank(std::string_view name, const TensorShape& shape, int rank) {
  if (shape.dims() == rank) return OkStatus();
  return errors::InvalidArgument(name, " must have rank ", rank, ", but has shape ", shape);
}

Status ReadScalar(std::string_view name, const Tensor& tensor, int64_t* value) {
  if (tensor.NumElements() != 1 || tensor.dims() > 1) {
    return errors::InvalidArgument(name, " must be a scalar, but has shape ", tensor.shape());
  }
  *value = ReadIntegers(tensor)[0];
  return OkStatus();
}

Status ReadVector(std::string_view name, const Tensor& tensor, Integers* values) {
  OPFORGE_RETURN_IF_ERROR(CheckRank(name, tensor.shape(), 1));
  *values = ReadIntegers(tensor);
  return OkStatus();
}

Status ReadPerAxis(std::string_view name, const Tensor& tensor, int rank, Integers* values) {
  OPFORGE_RETURN_IF_ERROR(ReadVector(name, tensor, values));
  if (tensor.NumElements() == rank) return OkStatus();
  return errors::InvalidArgument(name, " must have one value for each of ", rank,
                                 " dimensions, but has ", tensor.NumElements());
}

Status ReadShape(std::string_view name, const Tensor& tensor, TensorShape* shape) {
  Integers sizes;
  OPFORGE_RETURN_IF_ERROR(ReadVector(name, tensor, &sizes));
  const Status status = TensorShapeUtils::MakeShape(sizes, shape);
  return status.ok() ? OkStatus() : errors::InContext(status, "input '", name, "'");
}

Status CheckIndices(std::string_view name, IntegerView indices, int64_t count) {
  for (int64_t i = 0; i < indices.size(); ++i) {
    const int64_t index = indices[i];
    if (index < 0 || index >= count) return BadIndex(name, i, index, count);
  }
  return OkStatus();
}

Status BadIndex(std::string_view name, size_t position, int64_t index, int64_t count) {
  return errors::InvalidArgument("element ", position, " of ", name, " is ", index,
                                 ", which is not in [0, ", count, ")");
}

Status ResolveAxis(std::string_view name, int rank, int64_t* axis) {
  if (*axis < -rank || *axis >= rank) {
    return errors::InvalidArgument(name, " names axis ", *axis, ", which is not in [", -rank, ", ",
                                   rank, ")");
  }
  if (*axis < 0) *axis += rank;
  return OkStatus();
}

Status ReadAxis(std::string_view name, const Tensor& tensor, int rank, int64_t* axis) {
  OPFORGE_RETURN_IF_ERROR(ReadScalar(name, tensor, axis));
  return ResolveAxis(name, rank, axis);
}

Status SetIntegerOutput(OpKernelContext* context, int index, const TensorShape& shape,
                        Span<int64_t> values) {
  Tensor* output = nullptr;
  OPFORGE_RETURN_IF_ERROR(context->allocate_output(index, shape, &output));
  for (size_t i = 0; i < values.size(); ++i) {
    if (output->dtype() == DT_INT64) {
      output->flat<int64>()(i) = values[i];
    } else if (__builtin_add_overflow(values[i], 0, &output->flat<int32>()(i))) {
      return errors::InvalidArgument("the result ", values[i], " does not fit in int32: use int64");
    }
  }
  return OkStatus();
}

TensorShape Subshape(const TensorShape& shape, int64_t begin, int64_t end) {
  return TensorShape(Span<int64_t>(shape.dim_sizes().data() + begin, end - begin));
}

int64_t Product(const TensorShape& shape, int64_t begin, int64_t end) {
  return Subshape(shape, begin, end).num_elements();
}

Status WithOneAxisForEach(InferenceContext* c, int index, ShapeHandle* shape) {
  ShapeHandle vector;
  OPFORGE_RETURN_IF_ERROR(c->WithRank(c->input(index), 1, &vector));
  const int64_t count = c->Value(c->Dim(vector, 0));
  return count < 0 ? OkStatus() : c->WithRank(*shape, count, shape);
}

Dimensions DimensionsOf(ShapeHandle shape) {
  Dimensions dimensions(InferenceContext::Rank(shape));
  for (size_t d = 0; d < dimensions.size(); ++d) {
    dimensions[d] = InferenceContext::DimKnownRank(shape, d);
  }
  return dimensions;
}

}  // namespace opforge::standard

#include "framework/host/function/staging.h"

#include <algorithm>
#include <cstring>

#include "framework/host/function/arrays.h"
#include "framework/host/tensors.h"

namespace opforge::host {
namespace {

// The count of numbers in a block of each array. A few such blocks fit in the L1 cache.
constexpr int64_t kBlockSize = 1024;

Tensor NewZeros(int32_t dtype, int64_t count) {
  Tensor zeros = NewArray(dtype, count);
  std::memset(zeros.data(), 0, count * detail::RowOf(dtype).size);
  return zeros;
}

}  // namespace

Tensor NewArray(int32_t dtype, int64_t count) {
  // An empty array still needs an address.
  const TensorShape shape({std::max<int64_t>(count, 1)});
  Tensor array;
  detail::ThrowIfFailed(AllocateTensor(dtype, shape.abi(), &array.abi()).Release());
  return array;
}

Staging::Staging(const FunctionDef& function, const OF_FunctionBody& body,
                 const OF_FunctionFrame& call)
    : body_(body),
      call_(call),
      arguments_(call.arguments, call.arguments + function.parameters.size()) {
  for (size_t k = 0; k < arguments_.size(); ++k) {
    const OF_FunctionParameter& parameter = function.parameters[k];
    OF_FunctionArgument& argument = arguments_[k];
    argument.dtype = IsT(parameter) ? body.dtype : parameter.dtype;
    is_elementwise_ &= parameter.rank == 0;
    if (argument.is_attr == 0) (argument.stride == 0 ? shared_size_ : own_size_) += argument.size;
  }
  block_ = ChooseBlock();

  arrays_.reserve(2 * arguments_.size());
  for (size_t k = 0; k < arguments_.size(); ++k) {
    const OF_FunctionParameter& parameter = function.parameters[k];
    if (IsOutput(parameter)) {
      const bool is_seed = IsT(parameter) && body.is_reverse != 0;
      Stage(k, is_seed ? kGradient : kValues, !is_seed);
      continue;
    }
    Stage(k, kValues, false);
    if (!IsT(parameter)) continue;
    if (body.order > 0) Stage(k, kFirstTangent, false);
    if (body.order > 1) Stage(k, kSecondTangent, false);
    if (arguments_[k].gradient != nullptr) Stage(k, kGradient, true);
  }
}

OF_Status* Staging::Run(int64_t begin, int64_t end, Span<void*> places) const {
  std::vector<OF_FunctionArgument> arguments = arguments_;
  std::vector<Tensor> buffers;
  for (const Array& array : arrays_) {
    OF_FunctionArgument& argument = arguments[array.argument];
    if (!NeedsBuffer(array)) continue;
    const bool stays_zeros = array.tensor == nullptr && !array.is_written;
    buffers.push_back((stays_zeros ? NewZeros : NewArray)(argument.dtype, block_ * argument.size));
    FieldOf(argument, array.field) = buffers.back().data();
  }

  OF_FunctionFrame frame = call_;
  frame.arguments = arguments.data();
  for (; begin < end; begin += frame.count) {
    frame.count = is_blocked_ ? std::min(block_, end - begin) : end - begin;
    const auto part_of = [&](const Array& array) {
      return ElementOf(array.tensor_type, array.tensor, begin * arguments[array.argument].size);
    };
    for (const Array& array : arrays_) {
      OF_FunctionArgument& argument = arguments[array.argument];
      void*& field = FieldOf(argument, array.field);
      if (!NeedsBuffer(array)) {
        field = array.sum >= 0 ? places[array.sum] : part_of(array);
      } else if (!array.is_written && array.tensor != nullptr) {
        ConvertArray(array.tensor_type, part_of(array), argument.dtype, field,
                     frame.count * argument.size);
      }
    }
    if (OF_Status* failure = body_.run(&frame)) return failure;
    for (const Array& array : arrays_) {
      if (!array.is_written || !NeedsBuffer(array)) continue;
      OF_FunctionArgument& argument = arguments[array.argument];
      const void* const results = FieldOf(argument, array.field);
      if (array.sum >= 0) {
        AddArray(argument.dtype, results, places[array.sum], frame.count);
      } else if (array.tensor != nullptr) {
        ConvertArray(argument.dtype, results, array.tensor_type, part_of(array),
                     frame.count * argument.size);
      }
    }
  }
  return nullptr;
}

void*& Staging::FieldOf(OF_FunctionArgument& argument, Field field) {
  if (field == kValues) return argument.values;
  return field == kGradient ? argument.gradient : argument.tangents[field - kFirstTangent];
}

bool Staging::NeedsBuffer(const Array& array) const {
  if (array.sum >= 0) return is_elementwise_;
  return array.tensor == nullptr || array.tensor_type != arguments_[array.argument].dtype;
}

int64_t Staging::ChooseBlock() const {
  // A higher-order body copies the shared arguments on each call, so a block must be large enough
  // to amortise the copy.
  const int64_t numbers = std::max(2 * kBlockSize, body_.order > 0 ? shared_size_ : 0);
  const int64_t block = is_elementwise_ ? kBlockSize : numbers / own_size_;
  return std::max<int64_t>(std::min(block, call_.count), 1);
}

void Staging::Stage(size_t argument, Field field, bool is_written) {
  OF_FunctionArgument& given = arguments_[argument];
  Array array = {argument, field, is_written, FieldOf(given, field),
                 call_.arguments[argument].dtype};
  if (given.size == 0) {
    FieldOf(given, field) = &given;  // An empty array needs only an address.
    return;
  }
  if (given.stride == 0) {
    if (!is_written) return Share(array);
    array.sum = static_cast<int>(sums_.size());
    sums_.push_back(
        {is_elementwise_ ? block_ : given.size, array.tensor, array.tensor_type, given.size});
  }
  is_blocked_ |= NeedsBuffer(array);
  arrays_.push_back(array);
}

// Prepares an array that all elements read, once for the whole call.
void Staging::Share(const Array& array) {
  OF_FunctionArgument& argument = arguments_[array.argument];
  const auto dtype = static_cast<DataType>(argument.dtype);
  const bool is_repeated =
      is_elementwise_ && (argument.is_attr == 0 || DataTypeIsInteger(dtype) || dtype == DT_BOOL);
  if (!is_repeated && !NeedsBuffer(array)) return;
  const int64_t size = is_repeated ? block_ : argument.size;
  Tensor& buffer =
      shared_buffers_.emplace_back((array.tensor == nullptr ? NewZeros : NewArray)(dtype, size));
  if (array.tensor != nullptr) {
    ConvertArray(array.tensor_type, array.tensor, dtype, buffer.data(), argument.size);
    if (is_repeated) RepeatFirst(dtype, buffer.data(), size);
  }
  FieldOf(argument, array.field) = buffer.data();
  is_blocked_ |= is_repeated;
}

}  // namespace opforge::host

#include "framework/host/host_table.h"

#include "framework/host/bound_op.h"
#include "framework/host/call.h"
#include "framework/host/gradient_frame.h"
#include "framework/host/plugin_status.h"
#include "framework/host/shape_frame.h"
#include "framework/host/tensors.h"
#include "opforge/base/exception.h"

namespace opforge::host {
namespace {

using detail::Guard;
using detail::View;

// This slow path is a separate function, so that the fast path needs no stack frame.
__attribute__((noinline)) OF_Status* AllocateAnyOutput(OF_Frame* frame, int32_t index,
                                                       const OF_Shape* shape) {
  return Guard([&] { return Call::FromAbi(frame).AllocateOutput(index, shape); });
}

constexpr OF_Host MakeTable() {
  OF_Host table = {};
  table.struct_size = sizeof(OF_Host);
  table.abi_level = OF_ABI_LEVEL;
  table.new_status = [](int32_t code, OF_String message) {
    return detail::NewStatus(code, message);
  };

  table.find_attr = [](const OF_Node* node, OF_String name, int32_t kind, int32_t is_list,
                       const OF_AttrValue** value) {
    return Guard(
        [&] { return BoundOp::FromAbi(node).FindAttr(View(name), kind, is_list != 0, value); });
  };
  table.find_argument = [](const OF_Node* node, int32_t is_output, OF_String name, int32_t* begin,
                           int32_t* end) {
    BoundOp::Range range = {};
    OF_Status* failure = Guard(
        [&] { return BoundOp::FromAbi(node).FindArgument(is_output != 0, View(name), &range); });
    *begin = range.begin;
    *end = range.end;
    return failure;
  };

  table.allocate_output = [](OF_Frame* frame, int32_t index, const OF_Shape* shape) {
    Call& call = Call::FromAbi(frame);
    return call.TryAllocateOutputQuickly(index, shape) ? call.ZeroOutputIfNeeded(index)
                                                       : AllocateAnyOutput(frame, index, shape);
  };
  table.set_output = [](OF_Frame* frame, int32_t index, const OF_Tensor* tensor) {
    return Guard([&] { return Call::FromAbi(frame).SetOutput(index, Tensor::FromAbi(*tensor)); });
  };
  table.forward_input = [](OF_Frame* frame, int32_t input, int32_t output, const OF_Shape* shape,
                           int32_t* forwarded) {
    return Guard([&] {
      return Call::FromAbi(frame).ForwardInput(input, output, TensorShape::FromAbi(*shape),
                                               forwarded);
    });
  };
  table.allocate_temp = [](OF_Frame* frame, int32_t dtype, const OF_Shape* shape, int32_t on_cpu,
                           OF_Tensor* tensor) {
    return Guard(
        [&] { return Call::FromAbi(frame).AllocateTemp(dtype, *shape, on_cpu != 0, tensor); });
  };
  table.named_dim = [](OF_Frame* frame, OF_String name, int64_t* size) {
    return Guard([&] { return Call::FromAbi(frame).NamedDim(View(name), size); });
  };
  table.parallel_for = [](OF_Frame* frame, int64_t total, int64_t unit_cost, OF_RangeFn body,
                          void* user) {
    return Guard([&] { return Call::FromAbi(frame).ParallelFor(total, unit_cost, body, user); });
  };
  table.finish = [](OF_Frame* frame, OF_Status* status) { Call::FromAbi(frame).Finish(status); };

  table.output_variable = [](OF_Frame* frame, int32_t output, OF_String name) {
    return Guard([&] { return Call::FromAbi(frame).OutputVariable(output, View(name)); });
  };
  table.forward_variable = [](OF_Frame* frame, int32_t input, int32_t output) {
    return Guard([&] { return Call::FromAbi(frame).ForwardVariable(input, output); });
  };
  table.assign_variable = [](OF_Frame* frame, int32_t input, const OF_Tensor* value) {
    return Guard(
        [&] { return Call::FromAbi(frame).AssignVariable(input, Tensor::FromAbi(*value)); });
  };
  table.find_resource = [](OF_Frame* frame, OF_String type, OF_String name,
                           Resources::Create create, void* user, OF_Buffer** resource) {
    const Call& call = Call::FromAbi(frame);
    return Guard([&] {
      return call.resources().Find(call.library(), View(type), View(name), create, user, resource);
    });
  };
  table.delete_resource = [](OF_Frame* frame, OF_String type, OF_String name) {
    const Call& call = Call::FromAbi(frame);
    return Guard([&] { return call.resources().Delete(call.library(), View(type), View(name)); });
  };

  table.make_dim = [](OF_ShapeFrame* frame, int64_t value, const OF_SymbolicDim** dim) {
    return Guard([&] { return ShapeFrame::FromAbi(frame).MakeDim(value, dim); });
  };
  table.combine_dims = [](OF_ShapeFrame* frame, int32_t operation, const OF_SymbolicDim* a,
                          const OF_SymbolicDim* b, const OF_SymbolicDim** dim) {
    return Guard([&] { return ShapeFrame::FromAbi(frame).CombineDims(operation, a, b, dim); });
  };
  table.make_shape = [](OF_ShapeFrame* frame, int64_t rank, const OF_SymbolicDim* const* dims,
                        const OF_SymbolicShape** shape) {
    return Guard([&] { return ShapeFrame::FromAbi(frame).MakeShape(rank, dims, shape); });
  };
  table.input_value = [](OF_ShapeFrame* frame, int32_t index, const OF_Tensor** value) {
    return Guard([&] { return ShapeFrame::FromAbi(frame).InputValue(index, value); });
  };
  table.input_as_shape = [](OF_ShapeFrame* frame, int32_t index, const OF_SymbolicShape** shape) {
    return Guard([&] { return ShapeFrame::FromAbi(frame).InputAsShape(index, shape); });
  };

  table.emit_op = [](OF_GradientFrame* frame, OF_String op, const OF_Values* arguments,
                     int32_t num_arguments, const OF_Attr* attrs, int32_t num_attrs,
                     int32_t inherit_attrs, OF_Values* outputs) {
    return Guard([&] {
      AttrList list;
      OPFORGE_RETURN_IF_ERROR(ImportAttrs(attrs, num_attrs, &list));
      return GradientFrame::FromAbi(frame).EmitOp(View(op),
                                                  {arguments, static_cast<size_t>(num_arguments)},
                                                  std::move(list), inherit_attrs != 0, outputs);
    });
  };
  table.emit_constant = [](OF_GradientFrame* frame, const OF_Tensor* tensor,
                           const OF_Value** value) {
    return Guard([&] {
      OPFORGE_RETURN_IF_ERROR(ValidateTensor(*tensor));
      return GradientFrame::FromAbi(frame).EmitConstant(Tensor::FromAbi(*tensor), value);
    });
  };
  table.return_gradients = [](OF_GradientFrame* frame, OF_Values gradients) {
    return Guard([&] {
      return GradientFrame::FromAbi(frame).ReturnGradients(
          {gradients.values, static_cast<size_t>(gradients.count)});
    });
  };

  table.allocate_on_device = [](int32_t dtype, const OF_Shape* shape, OF_Tensor* tensor) {
    return Guard([&] { return Call::AllocateOnDevice(dtype, *shape, tensor); });
  };
  table.check_mutable = [](OF_Frame* frame, int32_t input) {
    return Guard([&] { return Call::FromAbi(frame).CheckMutable(input); });
  };

  table.declared_type = [](const OF_Node* node, int32_t input, int32_t* dtype) {
    return Guard([&] {
      detail::CheckIndex("input", input, node->num_inputs);
      const auto& bound = static_cast<const BoundOp&>(*node);
      const ArgDef& argument = bound.input_argument(input);
      *dtype = !argument.is_optional     ? bound.input_type(input)
               : argument.type_attr >= 0 ? bound.attr(argument.type_attr).types()[0]
                                         : argument.type;
      return OkStatus();
    });
  };
  table.random_seed = [](OF_Frame* frame, uint64_t* seed) {
    return Guard([&] { return *seed = Call::FromAbi(frame).Seed(), OkStatus(); });
  };
  table.call_op = [](OF_Frame* frame, OF_String op, const OF_Tensors* arguments,
                     int32_t num_arguments, const OF_Attr* attrs, int32_t num_attrs,
                     OF_Status* (*receive)(void* user, const OF_Tensor* output), void* user) {
    return Guard([&] {
      Call& call = Call::FromAbi(frame);
      AttrList list;
      OPFORGE_RETURN_IF_ERROR(ImportAttrs(attrs, num_attrs, &list));
      std::vector<Tensor> outputs;
      OPFORGE_RETURN_IF_ERROR(call.environment().op_caller->CallOp(
          &call, View(op), {arguments, static_cast<size_t>(num_arguments)}, std::move(list),
          &outputs));
      for (const Tensor& output : outputs)
        OPFORGE_RETURN_IF_ERROR(FromPlugin(receive(user, &output.abi())));
      return OkStatus();
    });
  };
  return table;
}

}  // namespace

constexpr OF_Host kHostTable = MakeTable();

}  // namespace opforge::host

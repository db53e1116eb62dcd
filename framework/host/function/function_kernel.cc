#include "framework/host/function/function_kernel.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <vector>

#include "framework/host/bound_op.h"
#include "framework/host/function/arrays.h"
#include "framework/host/function/cpu_run.h"
#include "framework/host/function/signature.h"
#include "framework/host/function/staging.h"
#include "framework/host/plugin_status.h"
#include "framework/host/spec_dims.h"
#include "opforge/base/errors.h"
#include "opforge/base/exception.h"

namespace opforge::host {
namespace {

// The Algebra of SpecDims::Evaluate for sizes that are known.
struct KnownSizes {
  using Size = int64_t;
  Size At(SpecDims::Place place) const { return dims.SizeAt(place); }
  Size Constant(int64_t size) const { return size; }
  Size Attr(int /*index*/, int64_t size) const { return size; }
  Status Combine(int32_t operation, Size a, Size b, Size* result) const {
    return CombineSizes(operation, a, b, result);
  }
  void Append(Size size) { shape.AddDim(size); }

  const SpecDims& dims;
  TensorShape& shape;
};

int64_t Product(const int64_t* sizes, int64_t count) {
  int64_t product = 1;
  for (int64_t d = 0; d < count; ++d) {
    if (!__builtin_mul_overflow(product, sizes[d], &product)) continue;
    throw Error(errors::InvalidArgument("an argument has too many elements"));
  }
  return product;
}

// Returns an attr's numbers as the parameter's type.
Tensor ConvertAttr(const std::string& name, const AttrValue& attr, DataType dtype) {
  Tensor converted = NewArray(dtype, attr.size());
  if (attr.kind() == OF_ATTR_INT && dtype == DT_INT32) {
    int32_t* next = static_cast<int32_t*>(converted.data());
    for (const int64_t number : attr.ints()) {
      if (!__builtin_add_overflow(number, 0, next++)) continue;
      throw Error(errors::InvalidArgument("attr '", name, "' is ", number,
                                          ", which does not fit in int32"));
    }
  } else if (attr.size() != 0) {
    const DataType own = attr.kind() == OF_ATTR_FLOAT    ? DT_FLOAT
                         : attr.kind() == OF_ATTR_DOUBLE ? DT_DOUBLE
                                                         : dtype;
    ConvertArray(own, attr.abi().values, dtype, converted.data(), attr.size());
  }
  return converted;
}

class FunctionKernel {
 public:
  FunctionKernel(const KernelRecipe& recipe, const BoundOp& node)
      : function_(*recipe.function),
        family_(*recipe.member.family),
        derivative_(recipe.member.derivative),
        node_(node),
        body_(ChooseBody()),
        prototypes_(function_.parameters.size()) {
    const OpDef& op = family_.op();
    OF_FunctionArgument* next = prototypes_.data();
    for (const ArgDef& input : op.inputs) next++->name = input.name.c_str();
    for (const AttrDef* attr : PassedAttrs(op)) SetAttr(*attr, next++);
    for (const ArgDef& output : op.outputs) next++->name = output.name.c_str();
    if (derivative_.is_reverse && family_.has_choice()) CheckWanted();
  }

  Status Compute(OF_Frame* frame) const {
    for (int i = 0; i < node_.num_outputs; ++i) {
      OPFORGE_RETURN_IF_ERROR(Status::Adopt(node_.host->allocate_output(frame, i, nullptr)));
    }
    std::vector<OF_FunctionArgument> arguments = prototypes_;
    OF_FunctionFrame call = {sizeof(call), derivative_.is_reverse, 1, arguments.data(), frame};
    std::vector<TensorShape> shapes;
    SetInputs(*frame, arguments.data(), &call.count);
    OPFORGE_RETURN_IF_ERROR(
        SetOutputs(*frame, &*(arguments.end() - family_.op().outputs.size()), &shapes));
    if (function_.kernel.device == "CPU") return RunOnCpu(function_, body_, call);
    return FromPlugin(body_.run(&call));
  }

 private:
  const OF_FunctionBody& ChooseBody() const {
    DataType dtype = DT_FLOAT;
    for (int i = 0; i < node_.num_inputs; ++i) {
      if (node_.input_type(i) == DT_DOUBLE) dtype = DT_DOUBLE;
    }
    for (const ArgDef& output : family_.op().outputs) {
      if (output.type == DT_DOUBLE) dtype = DT_DOUBLE;
    }
    if (const OF_FunctionBody* body = function_.FindBody(derivative_, dtype)) return *body;
    throw Error(errors::Unimplemented("the function ", function_.name, " has no body for ", dtype));
  }

  void SetAttr(const AttrDef& def, OF_FunctionArgument* argument) {
    const AttrValue& attr = *node_.FindAttr(def.name);
    const auto dtype = static_cast<DataType>(ParameterOf(argument).dtype);
    argument->name = def.name.c_str();
    argument->dims = &attr.abi().count;
    argument->size = attr.size();
    argument->dtype = dtype;
    argument->is_given = argument->is_attr = 1;
    argument->values = dtype == DT_STRING
                           ? const_cast<void*>(attr.abi().values)
                           : attrs_.emplace_back(ConvertAttr(def.name, attr, dtype)).data();
  }

  const OF_FunctionParameter& ParameterOf(const OF_FunctionArgument* prototype) const {
    return function_.parameters[prototype - prototypes_.data()];
  }

  void CheckWanted() const {
    for (int v = 0; v < static_cast<int>(family_.variables().size()); ++v) {
      const int input = family_.variables()[v], count = node_.output_range(v).size();
      if (count <= (HasInput(input) ? 1 : 0)) continue;
      throw Error(
          errors::InvalidArgument("attr '", family_.WantsName(v), "' is ", count, ", but must be ",
                                  HasInput(input) ? "0 or 1" : "0 for an input that is left out"));
    }
  }

  // Gives an argument the last `rank` dimensions of a shape.
  static void SetShape(const OF_Shape& shape, int rank, bool is_shared,
                       OF_FunctionArgument* argument) {
    argument->dims = OF_ShapeDims(&shape) + shape.rank - rank;
    argument->size = Product(argument->dims, rank);
    argument->stride = is_shared ? 0 : argument->size;
    argument->is_given = 1;
  }

  bool HasInput(int input) const { return node_.input_type(input) != DT_INVALID; }

  void* InputData(const OF_Frame& frame, int input) const {
    return HasInput(input) ? frame.inputs[input]->data : nullptr;
  }

  void SetInputs(const OF_Frame& frame, OF_FunctionArgument* arguments, int64_t* count) const {
    static constexpr int64_t kZeros[OF_MAX_RANK] = {};
    const std::vector<ArgDef>& inputs = family_.op().inputs;
    for (int i = 0; i < static_cast<int>(inputs.size()); ++i) {
      const int rank = function_.parameters[i].rank;
      if (!HasInput(i)) {
        arguments[i].dims = kZeros;
        arguments[i].size = rank == 0;
        continue;
      }
      const OF_Tensor& tensor = *frame.inputs[i];
      const bool is_shared = !HasEllipsis(inputs[i]);
      SetShape(tensor.shape, rank, is_shared, &arguments[i]);
      arguments[i].dtype = tensor.dtype;
      arguments[i].values = tensor.data;
      if (!is_shared) *count = Product(OF_ShapeDims(&tensor.shape), tensor.shape.rank - rank);
    }
    for (int v = 0; v < static_cast<int>(family_.variables().size()); ++v) {
      OF_FunctionArgument& argument = arguments[family_.variables()[v]];
      for (int direction = 0; direction < derivative_.order && argument.is_given; ++direction) {
        argument.tangents[direction] = InputData(frame, family_.TangentInput(direction, v));
      }
      if (derivative_.is_reverse && node_.output_range(v).size() != 0) {
        argument.gradient = frame.outputs[node_.output_range(v).begin].data;
      }
    }
  }

  // The op for a derivative has no tensors for some of the function's outputs, so `shapes` gets the
  // shapes that the function's own op would give them.
  Status SetOutputs(const OF_Frame& frame, OF_FunctionArgument* arguments,
                    std::vector<TensorShape>* shapes) const {
    const std::vector<ArgDef>& outputs = family_.op().outputs;
    const OF_FunctionParameter* parameters = &*(function_.parameters.end() - outputs.size());
    if (derivative_.is_value()) {
      for (size_t i = 0; i < outputs.size(); ++i) {
        SetShape(frame.outputs[i].shape, parameters[i].rank, false, &arguments[i]);
        arguments[i].dtype = frame.outputs[i].dtype;
        arguments[i].values = frame.outputs[i].data;
      }
      return OkStatus();
    }

    SpecDims dims;
    OPFORGE_RETURN_IF_ERROR(dims.Bind(node_, frame.inputs));
    shapes->resize(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      KnownSizes sizes = {dims, (*shapes)[i]};
      bool has_rank = false;
      OPFORGE_RETURN_IF_ERROR(dims.Evaluate(outputs[i], &sizes, &has_rank));
      SetShape(sizes.shape.abi(), parameters[i].rank, false, &arguments[i]);
    }
    for (int r = 0; r < static_cast<int>(family_.results().size()); ++r) {
      const int output = family_.results()[r], input = family_.GradientInput(derivative_, r);
      if (!derivative_.is_reverse) {
        arguments[output].dtype = frame.outputs[r].dtype;
        arguments[output].values = frame.outputs[r].data;
      } else if (HasInput(input)) {
        const Tensor& gradient = Tensor::FromAbi(*frame.inputs[input]);
        if (gradient.shape() != (*shapes)[output]) {
          return errors::InvalidArgument(node_.InputName(input), " has shape ", gradient.shape(),
                                         ", but ", outputs[output].name, " has shape ",
                                         (*shapes)[output]);
        }
        arguments[output].dtype = gradient.dtype();
        arguments[output].gradient = gradient.abi().data;
      }
    }
    return OkStatus();
  }

  const FunctionDef& function_;
  const OpFamily& family_;
  const Derivative derivative_;
  const BoundOp& node_;
  const OF_FunctionBody& body_;
  std::vector<OF_FunctionArgument> prototypes_;  // Preset with the names and the attrs' values.
  std::vector<Tensor> attrs_;
};

}  // namespace

OF_KernelDecl FunctionKernelDecl(const KernelRecipe* recipe) {
  OF_KernelDecl decl = {};
  decl.struct_size = sizeof(decl);
  decl.create = [](void* user, const OF_Node* node, void** kernel) {
    return detail::Guard([&] {
      *kernel = new FunctionKernel(*static_cast<KernelRecipe*>(user), BoundOp::FromAbi(node));
      return OkStatus();
    });
  };
  decl.compute = [](void* kernel, OF_Frame* frame) {
    return detail::Guard([&] { return static_cast<FunctionKernel*>(kernel)->Compute(frame); });
  };
  decl.destroy = [](void* kernel) { delete static_cast<FunctionKernel*>(kernel); };
  decl.user = const_cast<KernelRecipe*>(recipe);
  decl.promises = OF_KERNEL_WRITES_ALL_OUTPUTS;
  return decl;
}

}  // namespace opforge::host

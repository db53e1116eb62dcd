// opforge call: runs one op on values from the command line, and prints its outputs as JSON.

#include "opforge/cc/call.h"

#include "tools/cli/json_tensor.h"
#include "tools/cli/op_arguments.h"
#include "tools/cli/plugin.h"

namespace opforge::cli {
namespace {

template <typename T>
using Handle = std::unique_ptr<T, void (*)(T*)>;

constexpr char kDetails[] = R"(Example: opforge call --plugin my_op.so My msg='"my op!"' a=[3,2]

An input's type comes from the op's spec, from a type attr (T=double), or from its values.
The outputs go to stdout, by name. Whatever the kernel prints goes to stderr.)";

Status NewKernel(const std::string& op, const OpArguments& arguments, OF_Kernel** kernel) {
  detail::CallSignature signature(arguments.attrs);
  auto input = arguments.inputs.begin();
  for (const int32_t size : arguments.argument_sizes) {
    signature.AddArgument();
    for (int32_t i = 0; i < size; ++i) signature.AddTensor(input++->dtype());
  }
  return signature.Apply(op, [kernel](const OF_Op* found, const OF_Signature* abi) {
    return OF_NewKernel(found, abi, kernel);
  });
}

class CallCommand : public Command {
 public:
  Syntax syntax() override {
    return {"call", "Run one op, and print its outputs as JSON",
            plugins_.OptionsAfter({
                {"op", &op_, "OP", "The op's name, as in ZeroOut", /*required=*/true},
                {"values", &assignments_, "NAME=JSON", "Its inputs and attrs"},
                {"--typed", &typed_, "", "Print each output with its dtype and shape"},
            }),
            kDetails};
  }

  std::vector<std::string> plugins() const override { return plugins_.paths(); }

  Outcome Run(std::string* output) override {
    Json values;
    if (Status parsed = ParseAssignments(assignments_, &values); !parsed.ok()) {
      return Outcome::OfArguments(parsed);
    }
    OPFORGE_RETURN_IF_ERROR(plugins_.Load());
    OF_Op* op = nullptr;
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_FindOp(detail::ToAbi(op_), &op)));
    return Call(Handle<OF_Op>(op, OF_DeleteOp).get(), values, output);
  }

 private:
  Status Call(const OF_Op* op, const Json& values, std::string* output) const {
    const OF_OpInfo& info = *OF_DescribeOp(op);
    OpArguments arguments;
    OPFORGE_RETURN_IF_ERROR(BindArguments(info, values, &arguments));
    OF_Kernel* kernel = nullptr;
    OPFORGE_RETURN_IF_ERROR(NewKernel(op_, arguments, &kernel));
    const Handle<OF_Kernel> owner(kernel, OF_DeleteKernel);

    const OF_Node* node = OF_KernelNode(kernel);
    std::vector<Tensor> outputs(node->num_outputs);
    OPFORGE_RETURN_IF_ERROR(Status::Adopt(OF_CallKernel(kernel, detail::AbiArray(&arguments.inputs),
                                                        detail::AbiArray(&outputs), nullptr)));

    Json result = Json::Object();
    for (const OF_ArgInfo* argument : Span<const OF_ArgInfo*>(info.outputs, info.num_outputs)) {
      int32_t begin = 0, end = 0;
      OPFORGE_RETURN_IF_ERROR(Status::Adopt(
          node->host->find_argument(node, /*is_output=*/1, argument->name, &begin, &end)));
      Json list = Json::List();
      for (int32_t i = begin; i < end; ++i) list.items.push_back(TensorToJson(outputs[i], typed_));
      result.Add(detail::View(argument->name), std::move(IsList(*argument) ? list : list.items[0]));
    }
    *output = result.Dump() + "\n";
    return Status();
  }

  PluginList plugins_;
  std::string op_;
  std::vector<std::string> assignments_;
  bool typed_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCallCommand() { return std::make_unique<CallCommand>(); }

}  // namespace opforge::cli

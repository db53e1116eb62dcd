// opforge call: runs one op on values from the command line, and prints its outputs as JSON.

#include "checker/values/json_tensor.h"
#include "checker/values/op_arguments.h"
#include "cli/op_command.h"

namespace opforge::cli {
namespace {

constexpr char kDetails[] = R"(Example: opforge call --plugin my_op.so My msg='"my op!"' a=[3,2]

An input's type comes from the op's spec, from a type attr (T=double), or from its values.
The outputs go to stdout, by name. Whatever the kernel prints goes to stderr.)";

class CallCommand : public OpCommand {
 public:
  Syntax syntax() override {
    return {"call", "Run one op, and print its outputs as JSON",
            OptionsWith({{"--typed", &typed_, "", "Print each output with its dtype and shape"}}),
            kDetails};
  }

 private:
  Outcome RunOn(OpCall* call, std::string* output) override {
    std::vector<Tensor> outputs;
    OPFORGE_RETURN_IF_ERROR(call->Run(&outputs));
    const OF_OpInfo& info = call->op;
    const OF_Node* node = OF_KernelNode(call->kernel);
    Json result = Json::Object();
    for (const OF_ArgInfo* argument : Span<const OF_ArgInfo*>(info.outputs, info.num_outputs)) {
      int32_t begin = 0, end = 0;
      OPFORGE_RETURN_IF_ERROR(Status::Adopt(
          node->host->find_argument(node, /*is_output=*/1, argument->name, &begin, &end)));
      Json list = Json::List();
      for (int32_t i = begin; i < end; ++i) list.items.push_back(TensorToJson(outputs[i], typed_));
      if (begin == end && !IsList(*argument)) continue;  // Its input was left out.
      result.Add(detail::View(argument->name), std::move(IsList(*argument) ? list : list.items[0]));
    }
    *output = result.Dump() + "\n";
    return Status();
  }

  bool typed_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCallCommand() { return std::make_unique<CallCommand>(); }

}  // namespace opforge::cli

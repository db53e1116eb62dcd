#include "cli/op_command.h"

#include "checker/values/op_arguments.h"
#include "opforge/cc/call.h"

namespace opforge::cli {
namespace {

// The op under a prefix comes first, or `--prefix mine Relu` would run the standard Relu.
Status FindOp(const std::string& name, const std::vector<std::string>& prefixes, OF_Op** op) {
  for (const std::string& prefix : prefixes) {
    if (Status::Adopt(OF_FindOp(detail::ToAbi(StrCat(prefix, ">", name)), op)).ok())
      return Status();
  }
  return Status::Adopt(OF_FindOp(detail::ToAbi(name), op));
}

void TakeCpuLevel(const OF_LibraryInfo& plugin, OpCall* call) {
  using detail::View;
  for (const OF_KernelInfo* kernel : Span(plugin.kernels, plugin.num_kernels)) {
    if (View(kernel->op) != View(call->op.name) || plugin.num_cpu_levels == 0) continue;
    call->cpu_level = View(plugin.cpu_level);
    call->is_highest_level = call->cpu_level == View(plugin.cpu_levels[plugin.num_cpu_levels - 1]);
  }
}

}  // namespace

Status OpCall::Run(std::vector<Tensor>* outputs, int32_t num_threads) {
  OF_CallOptions options = {};
  options.struct_size = sizeof(options);
  options.num_threads = num_threads;
  outputs->clear();
  outputs->resize(OF_KernelNode(kernel)->num_outputs);
  return Status::Adopt(
      OF_CallKernel(kernel, detail::AbiArray(&inputs), detail::AbiArray(outputs), &options));
}

std::vector<Option> OpCommand::OptionsWith(const std::vector<Option>& others) {
  std::vector<Option> options = {
      {"op", &op_, "OP", "The op's name, as in ZeroOut", /*required=*/true},
      {"values", &assignments_, "NAME=VALUE",
       "Its inputs and attrs: JSON, @FILE.npy, or a type and shape such as float[2,3]"}};
  options.insert(options.end(), others.begin(), others.end());
  return plugins_.OptionsAfter(std::move(options));
}

Outcome OpCommand::Run(std::string* output) {
  Json values;
  if (Status parsed = ParseAssignments(assignments_, &values); !parsed.ok()) {
    return Outcome::OfArguments(parsed);
  }
  return RunWith(values, output);
}

Outcome OpCommand::RunWith(const Json& values, std::string* output) {
  std::vector<OpLibrary> libraries;
  if (Outcome loaded = plugins_.Load(&libraries); !loaded.status.ok()) return loaded;
  OF_Op* op = nullptr;
  OPFORGE_RETURN_IF_ERROR(FindOp(op_, plugins_.prefixes(), &op));
  const detail::OpHandle op_owner(op);
  OpArguments arguments;
  OPFORGE_RETURN_IF_ERROR(BindArguments(op, values, &arguments));
  OF_Kernel* kernel = nullptr;
  OPFORGE_RETURN_IF_ERROR(
      Status::Adopt(OF_NewKernel(op, detail::AbiSignature(arguments.signature), &kernel)));
  const detail::KernelHandle kernel_owner(kernel);
  OpCall call = {*OF_DescribeOp(op), kernel, std::move(arguments.inputs), ""};
  for (const OpLibrary& library : libraries) TakeCpuLevel(*library.info(), &call);
  return RunOn(&call, output);
}

}  // namespace opforge::cli

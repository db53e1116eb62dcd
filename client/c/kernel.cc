#include "framework/host/kernel.h"

#include <memory>
#include <vector>

#include "client/c/handles.h"
#include "framework/host/eager_call.h"

using namespace opforge;
using namespace opforge::c_api;

struct OF_Kernel {
  std::unique_ptr<host::Kernel> kernel;
  host::CallEnvironment environment;
};

namespace {

// Output memory as OF_CallOptions describes it. The caller is asked once for each output and shape.
class CallersOutputs final : public host::OutputProvider {
 public:
  CallersOutputs(const OF_CallOptions& options, Span<OF_Tensor> given)
      : options_(options), tensors_(given.size()) {
    for (size_t i = 0; options.has_outputs != 0 && i < given.size(); ++i) {
      if (given[i].dtype == DT_INVALID) continue;
      detail::ThrowIfFailed(host::ValidateTensor(given[i]).Release());
      if (detail::IsText(given[i].dtype))
        throw Error(errors::InvalidArgument("a string output cannot be allocated beforehand"));
      tensors_[i] = {Tensor::FromAbi(given[i]), true};
    }
  }

  Status Provide(int index, OF_Tensor* abi) override {
    auto& [tensor, is_given] = tensors_[index];
    Tensor& wanted = Tensor::FromAbi(*abi);
    if (tensor.dtype() == wanted.dtype() && tensor.IsSameSize(wanted)) {
      wanted = tensor;
    } else if (is_given) {
      return errors::InvalidArgument("it was allocated as ", tensor, ", but the kernel makes ",
                                     wanted);
    } else if (options_.allocate_output != nullptr) {
      OPFORGE_RETURN_IF_ERROR(Status::Adopt(options_.allocate_output(options_.user, index, abi)));
      tensor = wanted;
    }
    abi->make_writable = nullptr;
    return OkStatus();
  }

  bool Holds(int index, const OF_Tensor& tensor) const override {
    return tensor.data != nullptr && tensor.data == tensors_[index].tensor.data();
  }

  bool IsGiven(int index) const { return tensors_[index].is_given; }

 private:
  struct Entry {
    Tensor tensor;
    bool is_given = false;
  };

  const OF_CallOptions& options_;
  std::vector<Entry> tensors_;
};

Status CallWithOptions(const OF_Kernel& kernel, const OF_Tensor* inputs, OF_Tensor* outputs,
                       const OF_CallOptions& options) {
  host::CallEnvironment environment = kernel.environment;
  environment.stream = options.stream;
  if (options.run_tasks != nullptr) {
    environment.threads = {std::max(options.num_threads, 1), options.run_tasks, options.user};
  } else if (options.num_threads > 0) {
    host::ThreadPool* pool = nullptr;
    OPFORGE_RETURN_IF_ERROR(host::ThreadPool::Get(options.num_threads, &pool));
    environment.threads = pool->threads();
  }

  const int count = kernel.kernel->node().num_outputs;
  CallersOutputs provider(options, {outputs, static_cast<size_t>(count)});
  if (options.has_outputs != 0 || options.allocate_output != nullptr)
    environment.provider = &provider;
  std::vector<Tensor> results(count);
  OPFORGE_RETURN_IF_ERROR(host::CallEagerly(*kernel.kernel, environment, inputs,
                                            reinterpret_cast<OF_Tensor*>(results.data())));
  for (int i = 0; i < count; ++i) {
    if (!provider.IsGiven(i)) new (&outputs[i]) Tensor(std::move(results[i]));
  }
  return OkStatus();
}

}  // namespace

OF_Status* OF_NewKernel(const OF_Op* op, const OF_Signature* signature, OF_Kernel** kernel) {
  return Guard([&] {
    Required(kernel, "kernel") = nullptr;
    const OF_Signature given = Whole(signature);
    host::Signature read;
    const int64_t count =
        ReadArgumentSizes(given.argument_sizes, given.num_arguments, &read.argument_sizes);
    for (int32_t dtype : Array(given.input_types, count, "input_types"))
      read.input_types.push_back(static_cast<DataType>(dtype));
    OPFORGE_RETURN_IF_ERROR(host::ImportAttrs(given.attrs, given.num_attrs, &read.attrs));

    std::shared_ptr<const host::BoundOp> node;
    OPFORGE_RETURN_IF_ERROR(host::BoundOp::Bind(Required(op, "op").op, "", std::move(read), &node));
    OPFORGE_RETURN_IF_ERROR(host::CheckEager(*node));
    host::ThreadPool* pool = nullptr;
    OPFORGE_RETURN_IF_ERROR(host::ThreadPool::Get(0, &pool));
    auto made = std::make_unique<OF_Kernel>();
    made->environment = {pool->threads(), &Process::Get().eager_resources,
                         "/job:localhost/task:0/device:CPU:0"};
    OPFORGE_RETURN_IF_ERROR(host::Kernel::Create(std::move(node), "CPU", &made->kernel));
    *kernel = made.release();
    return OkStatus();
  });
}

void OF_DeleteKernel(OF_Kernel* kernel) { delete kernel; }

const OF_Node* OF_KernelNode(const OF_Kernel* kernel) {
  return kernel == nullptr ? nullptr : &kernel->kernel->node();
}

OF_Status* OF_CallKernel(const OF_Kernel* kernel, const OF_Tensor* inputs, OF_Tensor* outputs,
                         const OF_CallOptions* options) {
  return Guard([&] {
    const host::BoundOp& node = Required(kernel, "kernel").kernel->node();
    Array(inputs, node.num_inputs, "inputs");
    Array(outputs, node.num_outputs, "outputs");
    if (options != nullptr) return CallWithOptions(*kernel, inputs, outputs, Whole(options));
    for (int i = 0; i < node.num_outputs; ++i) outputs[i] = {};
    return host::CallEagerly(*kernel->kernel, kernel->environment, inputs, outputs);
  });
}

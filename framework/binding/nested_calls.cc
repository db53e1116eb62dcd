#include "framework/binding/nested_calls.h"

#include <vector>

#include "framework/binding/eager_call.h"
#include "framework/binding/find_op.h"
#include "framework/binding/kernel_cache.h"
#include "framework/host/registry/process_lock.h"
#include "opforge/base/errors.h"

namespace opforge::binding {
namespace {

constexpr size_t kMaxIdleCallees = 32;

KernelCache& CalleesOf(const host::Kernel& kernel) {
  std::shared_ptr<void>& callees = kernel.extras().callees;
  const host::ProcessLock lock(host::ProcessLock::kRegistries);
  if (callees == nullptr) callees = std::make_shared<KernelCache>(kMaxIdleCallees);
  return *static_cast<KernelCache*>(callees.get());
}

// A framework may drop or repeat the calls of an op that is neither stateful nor random, so such an
// op must not call an op that is.
Status CheckMayCall(const host::OpDef& caller, const host::OpDef& callee) {
  if (callee.is_stateful && !caller.is_stateful)
    return errors::InvalidArgument(callee.name,
                                   " is stateful, so its caller needs .SetIsStateful()");
  if (callee.is_random && !caller.is_random)
    return errors::InvalidArgument(callee.name, " is random, so its caller needs .SetIsRandom()");
  return OkStatus();
}

// A callee's outputs on an accelerator are temporaries of the outermost call.
class TemporaryOutputs final : public host::OutputProvider {
 public:
  TemporaryOutputs(const host::Kernel& kernel, host::Temporaries temporaries)
      : kernel_(kernel), temporaries_(temporaries) {}

  Status Provide(int index, OF_Tensor* tensor) override {
    if (kernel_.output_memory(index) == nullptr) return OkStatus();
    return Status::Adopt(temporaries_.allocate(temporaries_.user, tensor));
  }
  bool Holds(int /*index*/, const OF_Tensor& tensor) const override {
    return tensor.make_writable == nullptr && host::DeviceOf(tensor) != nullptr;
  }

 private:
  const host::Kernel& kernel_;
  const host::Temporaries temporaries_;
};

}  // namespace

Status NestedCalls::CallOp(host::Call* caller, std::string_view name, Span<OF_Tensors> arguments,
                           AttrList attrs, std::vector<Tensor>* outputs) const {
  host::CallEnvironment environment = caller->environment();
  if (++environment.depth > kMaxDepth) {
    return errors::ResourceExhausted("ops have called ops ", kMaxDepth, " deep. Does ", name,
                                     " call itself without end?");
  }
  std::shared_ptr<const host::Op> op;
  OPFORGE_RETURN_IF_ERROR(FindOpFor(caller->library(), *loaded_(), name, &op));
  OPFORGE_RETURN_IF_ERROR(CheckMayCall(caller->kernel().node().def(), op->def()));

  host::Signature signature = {{}, {}, std::move(attrs)};
  std::vector<OF_Tensor> inputs;
  const std::vector<host::ArgDef>& declared = op->def().inputs;
  for (size_t a = 0; a < arguments.size(); ++a) {
    signature.AddArgument();
    for (const OF_Tensor& tensor : Span(arguments[a].tensors, arguments[a].count)) {
      // The caller may pass on an input of its own that was left out.
      if (tensor.dtype == DT_INVALID && a < declared.size() && declared[a].is_optional) continue;
      signature.AddTensor(static_cast<DataType>(inputs.emplace_back(tensor).dtype));
    }
  }
  uint64_t seed = 0;
  if (op->def().is_random && arguments.size() <= declared.size()) {
    // The caller's gradient function gives a random op the same seed.
    seed = caller->Seed();
    if (!caller->LendSeed()) {
      return errors::InvalidArgument(
          "a second call of a random op would draw the same numbers. Give ", name,
          " a seed of its own as one more input: a tensor of two int32 numbers");
    }
    signature.argument_sizes.resize(declared.size());
    signature.AddArgument();
    signature.AddTensor(DT_INT32);
    inputs.push_back({DT_INT32, 0, &seed, nullptr, nullptr, {1, {2}, nullptr, nullptr}});
  }

  std::shared_ptr<const host::BoundOp> node;
  OPFORGE_RETURN_IF_ERROR(host::BoundOp::Bind(std::move(op), "", std::move(signature), &node));
  KernelCache::SharedKernel kernel;
  host::Accelerator* const device =
      node->FindAttr("_on_cpu") != nullptr ? nullptr : caller->kernel().device();
  OPFORGE_RETURN_IF_ERROR(CalleesOf(caller->kernel()).FindOrCreate(node, device, &kernel));
  TemporaryOutputs memory(*kernel, environment.temporaries);
  environment.provider = environment.temporaries.allocate != nullptr ? &memory : nullptr;
  std::vector<OF_Tensor> results(node->num_outputs);
  outputs->reserve(results.size());
  OPFORGE_RETURN_IF_ERROR(CallEagerly(*kernel, environment, inputs.data(), results.data(),
                                      {/*keep_on_device=*/true, /*in_place=*/true}));
  for (int i = 0; i < node->num_results(); ++i) outputs->emplace_back().abi() = results[i];
  return OkStatus();
}

}  // namespace opforge::binding

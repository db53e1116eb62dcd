// The stack on which boxed kernels of the stable ABI take their arguments.

#include "opforge/compat/torch/stable.h"

#include <algorithm>
#include <deque>

#include "framework/compat/torch/ops/function.h"

namespace opforge::aten {
namespace {

using BoxedKernel = void (*)(uint64_t*, uint64_t, uint64_t);

// A StableIValue is an index into this deque.
thread_local std::deque<IValue> stacked;

struct StackFrame {
  ~StackFrame() { stacked.resize(size); }
  const size_t size = stacked.size();
};

}  // namespace

StableIValue ToStack(IValue value) {
  return stacked.push_back(std::move(value)), stacked.size() - 1;
}

const IValue& FromStack(StableIValue value) { return stacked.at(value); }

Boxed Box(BoxedKernel function) {
  Boxed boxed;
  boxed.function = reinterpret_cast<const void*>(function);
  boxed.call = [](const void* kept, const IValues& arguments, size_t num_results) {
    const StackFrame frame;
    std::vector<StableIValue> stack(std::max(arguments.size(), num_results));
    std::transform(arguments.begin(), arguments.end(), stack.begin(), ToStack);
    reinterpret_cast<BoxedKernel>(const_cast<void*>(kept))(stack.data(), arguments.size(),
                                                           num_results);
    IValues results(num_results);
    std::transform(stack.begin(), stack.begin() + static_cast<int64_t>(num_results),
                   results.begin(), FromStack);
    return num_results == 0   ? IValue()
           : num_results == 1 ? results[0]
                              : IValue(results, IValue::kTuple);
  };
  return boxed;
}

}  // namespace opforge::aten

AOTITorchError torch_call_dispatcher(const char* name, const char* overload, StableIValue* stack,
                                     uint64_t /*version*/) {
  namespace aten = opforge::aten;
  const aten::Function& function =
      aten::OperatorNamed(at::Dispatcher().findSchemaOrThrow(name, overload).name);
  aten::IValues arguments(function.parameters.size());
  std::transform(stack, stack + arguments.size(), arguments.begin(), aten::FromStack);
  const at::IValue result = function.Call(arguments);
  for (size_t i = 0; i < function.results.size(); ++i)
    stack[i] = aten::ToStack(function.results.size() == 1 ? result : result.toList()[i]);
  return 0;
}

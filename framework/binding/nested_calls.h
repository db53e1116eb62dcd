// NestedCalls: runs the ops that kernels call with `context->Call`.

#ifndef OPFORGE_FRAMEWORK_BINDING_NESTED_CALLS_H_
#define OPFORGE_FRAMEWORK_BINDING_NESTED_CALLS_H_

#include <functional>
#include <memory>
#include <utility>

#include "framework/host/call.h"
#include "framework/host/registry/registry.h"

namespace opforge::binding {

// Each kernel has its own callees, so a stateful callee is never shared with another caller. Safe
// to use from many threads.
class NestedCalls final : public host::OpCaller {
 public:
  static constexpr int kMaxDepth = 32;

  // `loaded` gives the ops that a kernel can call besides those of its own library.
  using Loaded = std::function<std::shared_ptr<const host::Snapshot>()>;
  explicit NestedCalls(Loaded loaded) : loaded_(std::move(loaded)) {}

  Status CallOp(host::Call* caller, std::string_view op, Span<OF_Tensors> arguments, AttrList attrs,
                std::vector<Tensor>* outputs) const override;

 private:
  const Loaded loaded_;
};

}  // namespace opforge::binding

#endif  // OPFORGE_FRAMEWORK_BINDING_NESTED_CALLS_H_

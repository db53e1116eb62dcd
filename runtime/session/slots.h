// Slots: the tensors of one run of a program, from its feeds to its fetches.

#ifndef OPFORGE_RUNTIME_SESSION_SLOTS_H_
#define OPFORGE_RUNTIME_SESSION_SLOTS_H_

#include <vector>

#include "framework/host/call.h"
#include "framework/host/tensors.h"
#include "opforge/base/status.h"
#include "runtime/session/program.h"
#include "runtime/session/session.h"

namespace opforge::runtime {

// Checks that `value` may be fed in place of `target`.
Status CheckFeed(Output target, const Tensor& value, bool may_be_on_device);

// Reused from run to run. Each run that has called Feed must end with Finish.
class Slots {
 public:
  explicit Slots(const Program& program);

  // Checks the feeds against the graph, and borrows them. Copies those that a kernel might keep.
  Status Feed(const OF_Tensor* feeds, const RunOptions& options);

  // Gives the fetches if `status` is OK, and leaves every slot clear.
  Status Finish(Status status, OF_Tensor* fetches) noexcept;

  OF_Tensor* const* inputs() { return inputs_.data(); }  // Parallel to Program::inputs.
  OF_Tensor* const* InputsOf(const Program::Step& step) { return inputs() + step.first_input; }
  OF_Tensor* OutputsOf(const Program::Step& step) { return tensors_.data() + step.first_output; }

  // Lets the slot's last reader write to it, unless something else shares its memory.
  static void OfferForReuse(OF_Tensor* slot) {
    if (host::IsExclusive(slot->buffer)) slot->make_writable = nullptr;
  }

  void ClearUnusedOutputs(const Program::Step& step);

 private:
  Status Fetch(const Program::Input& fetch, Tensor* result);

  const Program& program_;
  std::vector<OF_Tensor> tensors_;
  std::vector<OF_Tensor*> inputs_;
  std::vector<Tensor> copied_feeds_;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_SESSION_SLOTS_H_

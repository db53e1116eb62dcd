// Program: a run as flat arrays, in which nothing is left to look up.

#ifndef OPFORGE_RUNTIME_SESSION_PROGRAM_H_
#define OPFORGE_RUNTIME_SESSION_PROGRAM_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "framework/host/call.h"
#include "framework/host/kernel.h"
#include "opforge/base/span.h"
#include "opforge/base/status.h"
#include "runtime/graph/prune.h"
#include "runtime/session/kernel_set.h"
#include "runtime/session/prepare/preparer.h"

namespace opforge::runtime {

// Each tensor of a run has a slot: first the feeds, then the outputs of each step.
struct Program {
  struct Step {
    __attribute__((always_inline)) Status Run(host::Call* call, OF_Tensor* const* arguments,
                                              OF_Tensor* results) const {
      return OPFORGE_UNLIKELY(reads_variable) ? call->Run(*kernel, arguments, results)
                                              : call->RunOnValues(*kernel, arguments, results);
    }

    const host::Kernel* kernel;
    uint32_t first_input;  // Into `inputs`.
    uint32_t num_inputs;
    uint32_t first_output;  // A slot.
    bool reads_variable;    // Whether an input may be a variable.
    bool changes_variables;
    bool has_unused_outputs;
  };

  // One step's reading of one slot. The flags hold when steps run in order.
  struct Input {
    uint32_t slot;
    bool is_last;    // The slot can be cleared afterwards.
    bool may_reuse;  // `is_last` holds, and the step does not read the slot twice.
  };

  // Prunes, places, prepares and partitions. Each node and each Send and Recv pair becomes a step.
  static Status Compile(const Graph& graph, const RunSpec& spec, KernelSet* kernels,
                        Preparer* preparer, Program* program);

  Span<Input> InputsOf(const Step& step) const {
    return {inputs.data() + step.first_input, step.num_inputs};
  }

  std::vector<Output> feeds;
  std::vector<Input> fetches;
  std::vector<Step> steps;  // In an order to run them in.
  std::vector<Input> inputs;
  // For each slot, how many inputs and fetches read it. A feed's count includes the caller too.
  std::vector<uint32_t> readers;
  // (earlier, later) for each pair of steps that must not overlap, sorted by the later step.
  std::vector<std::pair<uint32_t, uint32_t>> edges;
  std::vector<host::Queue> queues;  // The queues that the steps put work on.
  // The feeds whose memory might reach a kernel that keeps it, as any op may pass an input on.
  std::vector<uint32_t> feeds_to_copy;
  uint32_t num_changes = 0;  // Steps that change variables.
  bool takes_device_feeds = false;
};

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_SESSION_PROGRAM_H_

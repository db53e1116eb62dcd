#include "runtime/session/program.h"

#include <algorithm>
#include <utility>

#include "framework/host/accelerator.h"
#include "opforge/base/errors.h"

namespace opforge::runtime {
namespace {

// Goes backwards, so that the first reading of a slot that it meets is the last.
void MarkLastReadings(Program* program) {
  std::vector<uint32_t> unseen = program->readers;
  const auto mark = [&](Program::Input& input) {
    input.is_last =
        input.slot >= program->feeds.size() && unseen[input.slot]-- == program->readers[input.slot];
  };
  for (auto fetch = program->fetches.rbegin(); fetch != program->fetches.rend(); ++fetch)
    mark(*fetch);
  for (auto step = program->steps.rbegin(); step != program->steps.rend(); ++step) {
    Program::Input* inputs = program->inputs.data() + step->first_input;
    for (uint32_t i = step->num_inputs; i-- > 0;) mark(inputs[i]);
    for (uint32_t i = 0; i < step->num_inputs; ++i) {
      inputs[i].may_reuse =
          inputs[i].is_last && unseen[inputs[i].slot] + 1 == program->readers[inputs[i].slot];
    }
    for (int i = 0; i < step->kernel->node().num_outputs; ++i) {
      step->has_unused_outputs |= program->readers[step->first_output + i] == 0;
    }
  }
}

void FindFeedsToCopy(Program* program) {
  std::vector<bool> may_be_kept(program->readers.size());
  for (auto step = program->steps.rbegin(); step != program->steps.rend(); ++step) {
    bool reaches_keeper = step->kernel->may_keep_tensors();
    for (int i = 0; i < step->kernel->node().num_outputs; ++i) {
      reaches_keeper |= may_be_kept[step->first_output + i];
    }
    if (!reaches_keeper) continue;
    for (const Program::Input& input : program->InputsOf(*step)) may_be_kept[input.slot] = true;
  }
  for (uint32_t feed = 0; feed < program->feeds.size(); ++feed) {
    if (may_be_kept[feed]) program->feeds_to_copy.push_back(feed);
  }
}

class Compiler {
 public:
  Compiler(const Steps& steps, const Partition& partition, KernelSet* kernels, Program* program)
      : subgraph_(steps.subgraph),
        node_kernels_(steps.kernels),
        partition_(partition),
        kernels_(*kernels),
        program_(*program),
        is_ref_(program->feeds.size()) {}

  Status Compile(Span<Output> fetches) {
    program_.steps.reserve(subgraph_.nodes().size() + partition_.pairs().size());
    for (const Node* node : subgraph_.nodes()) {
      OPFORGE_RETURN_IF_ERROR(AddPairsThatAreDue());
      OPFORGE_RETURN_IF_ERROR(AddNode(node));
    }
    OPFORGE_RETURN_IF_ERROR(AddPairsThatAreDue());
    for (int i = 0; i < static_cast<int>(fetches.size()); ++i) {
      program_.fetches.push_back(Read(Find(fetches[i], partition_.PairOfFetch(i))));
    }
    return OkStatus();
  }

 private:
  static constexpr int64_t kNoStep = -1;

  struct Source {
    int64_t step;
    int64_t slot;
  };

  Status AddNode(const Node* node) {
    for (int i = 0; i < node->op->num_inputs; ++i) {
      AddInput(Find(node->inputs[i], partition_.PairOfInput(node, i)));
    }
    for (const Node* control : node->control_inputs) WaitFor(StepOf(control));
    return EndStep(*node_kernels_[node_steps_.size()], &node_steps_);
  }

  Status AddPairsThatAreDue() {
    const std::vector<SendRecv>& pairs = partition_.pairs();
    while (pair_steps_.size() < pairs.size() &&
           pairs[pair_steps_.size()].needed_at == node_steps_.size()) {
      const SendRecv& pair = pairs[pair_steps_.size()];
      const host::Kernel* kernel = nullptr;
      OPFORGE_RETURN_IF_ERROR(kernels_.Of(pair, &kernel));
      if (kernel->node().num_inputs == 0) {
        WaitFor(StepOf(pair.tensor.node));
      } else {
        AddInput(Find(pair.tensor, -1));
      }
      for (const Node* change : pair.after) WaitFor(StepOf(change));
      OPFORGE_RETURN_IF_ERROR(EndStep(*kernel, &pair_steps_));
    }
    return OkStatus();
  }

  int64_t StepOf(const Node* node) const {
    const int64_t position = subgraph_.PositionOf(node);
    return position < 0 ? kNoStep : node_steps_[position];
  }

  // Where a tensor is: at the end of a pair, if one serves this reader.
  Source Find(Output tensor, int64_t pair) const {
    if (pair >= 0) return {pair_steps_[pair], program_.steps[pair_steps_[pair]].first_output};
    if (const int feed = subgraph_.FeedOf(tensor); feed >= 0) return {kNoStep, feed};
    const int64_t step = StepOf(tensor.node);
    return {step, program_.steps[step].first_output + tensor.index};
  }

  Program::Input Read(Source source) {
    ++program_.readers[source.slot];
    return {static_cast<uint32_t>(source.slot), false, false};
  }

  // These two add to the step that EndStep will make.
  void AddInput(Source source) {
    program_.inputs.push_back(Read(source));
    reads_variable_ |= is_ref_[source.slot];
    WaitFor(source.step);
  }
  void WaitFor(int64_t step) {
    if (step != kNoStep) program_.edges.emplace_back(step, program_.steps.size());
  }

  Status EndStep(const host::Kernel& kernel, std::vector<uint32_t>* steps) {
    const auto num_inputs = static_cast<uint32_t>(kernel.node().num_inputs);
    steps->push_back(program_.steps.size());
    program_.steps.push_back({&kernel, static_cast<uint32_t>(program_.inputs.size()) - num_inputs,
                              num_inputs, static_cast<uint32_t>(program_.readers.size()),
                              std::exchange(reads_variable_, false),
                              kernel.node().changes_variables(), false});
    program_.num_changes += program_.steps.back().changes_variables;
    for (int i = 0; i < kernel.node().num_outputs; ++i) {
      program_.readers.push_back(0);
      is_ref_.push_back(kernel.node().output_argument(i).is_ref);
    }
    if (kernel.device() == nullptr) return OkStatus();
    host::Queue queue;
    OPFORGE_RETURN_IF_ERROR(kernel.device()->QueueFor({}, &queue));
    std::vector<host::Queue>& queues = program_.queues;
    if (std::count(queues.begin(), queues.end(), queue) == 0) queues.push_back(queue);
    return OkStatus();
  }

  const Subgraph& subgraph_;
  const std::vector<const host::Kernel*>& node_kernels_;
  const Partition& partition_;
  KernelSet& kernels_;
  Program& program_;
  std::vector<uint32_t> node_steps_;  // By position in the subgraph.
  std::vector<uint32_t> pair_steps_;
  std::vector<bool> is_ref_;     // By slot.
  bool reads_variable_ = false;  // Of the step that EndStep will make.
};

}  // namespace

Status Program::Compile(const Graph& graph, const RunSpec& spec, KernelSet* kernels,
                        Preparer* preparer, Program* program) {
  Steps steps;
  Subgraph& subgraph = steps.subgraph;
  OPFORGE_RETURN_IF_ERROR(Subgraph::Prune(graph, spec, &subgraph));
  OPFORGE_RETURN_IF_ERROR(kernels->Add(subgraph.nodes()));
  for (const Node* node : subgraph.nodes()) steps.kernels.push_back(&kernels->Of(node));
  OPFORGE_RETURN_IF_ERROR(preparer->Prepare(spec, &steps));
  const bool has_accelerators = kernels->devices().all.size() > 1;
  const Partition partition =
      has_accelerators ? Partition(subgraph, spec.fetches, *kernels) : Partition();

  program->takes_device_feeds = has_accelerators;
  program->feeds.assign(spec.feeds.begin(), spec.feeds.end());
  program->readers.assign(spec.feeds.size(), 1);
  OPFORGE_RETURN_IF_ERROR(Compiler(steps, partition, kernels, program).Compile(spec.fetches));
  MarkLastReadings(program);
  FindFeedsToCopy(program);
  return OkStatus();
}

}  // namespace opforge::runtime

#include "runtime/session/program.h"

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

}  // namespace

Status Program::Compile(const Graph& graph, const RunSpec& spec, const KernelOf& kernel_of,
                        Program* program) {
  Subgraph subgraph;
  OPFORGE_RETURN_IF_ERROR(Subgraph::Prune(graph, spec, &subgraph));
  program->feeds.assign(spec.feeds.begin(), spec.feeds.end());
  program->readers.assign(spec.feeds.size(), 1);
  program->steps.reserve(subgraph.nodes().size());

  const auto read = [&](Output output) {
    const int feed = subgraph.FeedOf(output);
    const auto slot = static_cast<uint32_t>(
        feed >= 0 ? feed
                  : program->steps[subgraph.PositionOf(output.node)].first_output + output.index);
    ++program->readers[slot];
    return Input{slot, false, false};
  };
  const auto wait_for = [&](const Node* node) {
    const int64_t position = subgraph.PositionOf(node);
    if (position >= 0) program->edges.emplace_back(position, program->steps.size());
  };

  for (const Node* node : subgraph.nodes()) {
    Step step = {nullptr, static_cast<uint32_t>(program->inputs.size()),
                 static_cast<uint32_t>(node->inputs.size()),
                 static_cast<uint32_t>(program->readers.size()), false};
    OPFORGE_RETURN_IF_ERROR(kernel_of(*node, &step.kernel));
    for (int i = 0; i < node->op->num_inputs; ++i) {
      const Output input = node->inputs[i];
      program->inputs.push_back(read(input));
      if (subgraph.FeedOf(input) < 0) {
        wait_for(input.node);
      } else if (node->op->input_argument(i).is_ref) {
        return node->op->Blame(errors::InvalidArgument("input '", node->op->InputName(i),
                                                       "' must be a variable, so '", input,
                                                       "' cannot be fed in this run"));
      }
    }
    for (const Node* control : node->control_inputs) wait_for(control);
    program->readers.resize(program->readers.size() + node->op->num_outputs);
    program->steps.push_back(step);
  }
  for (Output fetch : spec.fetches) program->fetches.push_back(read(fetch));
  MarkLastReadings(program);
  return OkStatus();
}

}  // namespace opforge::runtime
